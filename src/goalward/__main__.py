import sys

from goalward.cli.main import main

sys.exit(main())
