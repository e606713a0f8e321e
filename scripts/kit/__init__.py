"""What the scripts share. For sample files and running commands, it builds on tests/."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT))
