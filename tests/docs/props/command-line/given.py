import shutil
from pathlib import Path

from support import ROOT

shutil.copy(ROOT / "src/gumption/demos/village.yaml", ".")
Path("arena.map").write_text("type octile\nheight 32\nwidth 48\nmap\n" + ("." * 48 + "\n") * 32)
Path("arena.map.scen").write_text("version 1\n0\tarena.map\t48\t32\t1\t11\t5\t11\t4\n")
Path("castle.obj").write_text(
    "v 0 0 0\nv 6 0 0\nv 6 0 12\nv 0 0 12\nv 18 6 0\nv 18 6 12\nf 1 2 3 4\nf 2 5 6 3\n"
)
