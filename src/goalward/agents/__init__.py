"""The losses of DDPG, TD3 and SAC, and their one compiled update."""
