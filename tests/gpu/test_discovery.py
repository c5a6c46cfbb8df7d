import subprocess
import sys

import pytest

from rocke.requirements import MissingRequirement
from rocke.runtime import open_device
from rocke.runtime.gpu import survey


def visible():
    return [gpu.number for gpu in survey().visible]


def test_names_come_whole_from_the_driver_and_a_cpu_is_no_gpu(machine):
    machine("gfx1100", "gfx90a", "gfx1151")
    assert [gpu.target_id for gpu in survey().gpus] == ["gfx1100", "gfx90a:sramecc+:xnack-", "gfx1151"]


def test_nodes_are_in_numeric_order(machine):
    machine(*["gfx942"] * 10, "gfx90a")
    assert survey().choose("gfx90a").number == 10


@pytest.mark.parametrize(
    ("wanted", "matches"),
    {
        "gfx90a": True,
        "gfx90a:xnack-:sramecc+": True,
        "gfx90a:sramecc+:xnack-": True,
        "gfx90a:xnack+": False,
        "gfx90": False,
        "gfx908": False,
    }.items(),
)
def test_features_match_in_any_order_and_only_when_asked_for(machine, wanted, matches):
    machine("gfx90a")
    assert bool(survey().choose(wanted)) == matches


def test_xnack_follows_the_runtimes_switch(machine):
    machine("gfx90a", HSA_XNACK="1")
    assert survey().choose("gfx90a:xnack+")


def test_a_generic_target_runs_on_its_family_alone(machine):
    machine("gfx1036", "gfx1100")
    assert survey().choose("gfx11-generic").arch == "gfx1100"
    assert not survey().choose("gfx12-generic")
    assert not survey().choose("gfx1101")


@pytest.mark.parametrize("integrated", ["gfx1036", "gfx1103"])
@pytest.mark.parametrize("position", [0, 1])
def test_the_discrete_gpu_is_found_in_either_order(machine, integrated, position):
    gpus = [integrated]
    gpus.insert(position, "gfx1200")
    machine(*gpus)
    assert survey().choose("gfx1200").number == survey().choose().number == position


def test_an_explicit_choice_wins(machine):
    machine("gfx1103", "gfx1200", HIP_VISIBLE_DEVICES="0")
    assert survey().choose().arch == "gfx1103"


@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ({"ROCR": "0,3,4,7", "HIP": "0,1"}, [0, 3]),
        ({"ROCR": "1", "HIP": "1"}, []),
        ({"HIP": "5, 2"}, [5]),
        ({"ROCR": "5, 2"}, [5, 2]),
        ({"ROCR": "0,0,1"}, [0]),
        ({"CUDA": "6"}, [6]),
        ({"HIP": "1", "CUDA": "6"}, [1]),
        ({"HIP": "1,9,2"}, [1]),
        ({"HIP": "1,1,2"}, [1, 2]),
        ({"HIP": "-1"}, []),
        ({"ROCR": ""}, []),
        ({"ROCR": "GPU-ABC3000000000000,0"}, [2, 0]),
        ({"ROCR": "GPU-abc"}, []),
    ],
    ids=str,
)
def test_masks_compose(machine, masks, expected):
    machine(*["gfx942"] * 8, **{f"{name}_VISIBLE_DEVICES": value for name, value in masks.items()})
    assert visible() == expected


def test_masks_that_hide_everything_are_both_named(machine):
    machine("gfx942", "gfx942", ROCR_VISIBLE_DEVICES="1", HIP_VISIBLE_DEVICES="1")
    with pytest.raises(MissingRequirement, match="ROCR_VISIBLE_DEVICES=1 and HIP_VISIBLE_DEVICES=1"):
        open_device("gfx942", kind="gpu")


def test_another_gpu_is_named_beside_the_wanted_one(machine):
    machine("gfx942")
    with pytest.raises(MissingRequirement, match=r"no real gfx950 is visible; found GPU 0 \(gfx942") as caught:
        open_device("gfx950", kind="gpu")
    assert caught.value.requirement == "gfx950"


def test_workers_take_turns_within_the_callers_mask(machine):
    chosen = []
    for worker in range(4):
        machine(*["gfx942"] * 8, ROCR_VISIBLE_DEVICES="2,5", PYTEST_XDIST_WORKER=f"gw{worker}")
        chosen.append(survey().choose("gfx942").number)
    assert chosen == [2, 5, 2, 5]


def test_an_override_is_only_a_claim(machine):
    machine("gfx1151", HSA_OVERRIDE_GFX_VERSION="12.0.1")
    assert not survey().choose("gfx1151")
    assert (
        str(survey().choose("gfx1201")) == "GPU 0 (gfx1201, only claimed by HSA_OVERRIDE_GFX_VERSION; it is a gfx1151)"
    )


def test_a_true_gpu_beats_one_that_passes_for_it(machine):
    machine("gfx1103", "gfx1100", HSA_OVERRIDE_GFX_VERSION="11.0.0")
    assert survey().choose("gfx1100").number == 1


def test_a_node_that_cannot_be_read_is_not_counted(machine, tmp_path):
    machine("gfx90a", "gfx942")
    (tmp_path / "nodes/1/properties").unlink()
    (tmp_path / "nodes/1/properties").mkdir()
    assert [(gpu.number, gpu.arch) for gpu in survey().gpus] == [(0, "gfx942")]


def test_a_gpu_without_its_render_node_is_not_counted(machine, tmp_path, monkeypatch):
    machine("gfx90a", "gfx942", HIP_VISIBLE_DEVICES="0")
    monkeypatch.setattr("rocke.runtime.gpu.discovery.RENDER_NODES", str(tmp_path))
    for node, minor in enumerate((0, 128, 129)):
        with (tmp_path / f"nodes/{node}/properties").open("a") as file:
            file.write(f"drm_render_minor {minor}\n")
    (tmp_path / "renderD129").touch()
    assert [(gpu.number, gpu.arch) for gpu in survey().visible] == [(0, "gfx942")]


def test_the_override_of_one_node_wins(machine):
    machine("gfx1103", "gfx1151", HSA_OVERRIDE_GFX_VERSION="11.0.0", HSA_OVERRIDE_GFX_VERSION_2="12.0.0")
    assert [gpu.arch for gpu in survey().gpus] == ["gfx1100", "gfx1200"]
    assert "HSA_OVERRIDE_GFX_VERSION_2=12.0.0" in survey().settings


def test_discovery_loads_no_gpu_runtime(machine):
    machine("gfx942")
    script = """
import sys
from rocke.runtime.gpu import survey
print(survey().choose().arch, "hip" in sys.modules, "amdhip" in open("/proc/self/maps").read())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "gfx942 False False\n"
