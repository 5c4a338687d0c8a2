"""The papers' analyses. Each is a module whose `run(out, ...)` writes CSV and PNG and returns a summary."""

# The module of each study is its name, with underscores. Listing them here keeps JAX out of `goalward list`.
STUDIES = {
    "test-functions": "the three gradient estimators on three test functions (MVD paper, Fig. 1)",
    "lqr-samples": "LQR policy gradient error against trajectories and actions (Fig. 2a)",
    "lqr-noise": "LQR policy gradient error against a critic's error (Fig. 2b)",
    "lqr-learning": "LQR learning curves under a critic's error (Fig. 2c)",
    "tree-critic": "Pendulum with an Extra-Trees critic, which has no gradient",
    "triangle": "the quasimetric paper's propositions, on small MDPs solved exactly",
}
