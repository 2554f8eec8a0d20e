import sys

from mastaba.cli.main import main

sys.exit(main())
