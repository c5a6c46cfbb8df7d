"""The recorder, the analyses, the models of cost and the pictures."""

import dataclasses
import itertools

import numpy as np
import pytest

from rocke import F16, F32, FP6E2M3, I32, instances, serialize
from rocke.helpers import tiling as t
from rocke.helpers.tiling import layout_optimizer as optimizer
from rocke.helpers.tiling import lds_conflict as lds
from rocke.helpers.tiling import tensor_transforms as graphs
from rocke.helpers.tiling import tiling_recorder as recorder
from rocke.helpers.tiling import visualization as pictures
from rocke.helpers.tiling.analysis import addr_fn_from_strides, analyze_coalescing, vector_transactions
from rocke.helpers.tiling.analysis.geometry import resolve_origin
from rocke.helpers.tiling.analysis.roundtrip import RoundTripError, verify_lds_roundtrip
from rocke.helpers.tiling.analysis.soundness import MmaSoundnessError, verify_mma_soundness
from rocke.helpers.tiling.fragments import fragment_dtype_ok, storage_slots
from rocke.helpers.tiling.register_moves import move_registers, move_registers_into
from tests.helpers.support import emulated, results
from tests.tiling.support import dense, kernel, launch, rows, whole

MMA = t.TileMma((16, 16, 32), a=F16, b=F16, c=F32, target="gfx942", tiling=t.Tiling((16, 16, 16)))


@emulated
@pytest.mark.parametrize(("multiple", "stride", "width"), [(1, 27, 1), (4, 28, 4)])
def test_lengths_and_strides_may_be_run_time_values(multiple, stride, width):
    b, thread, source, target = kernel(F16, F16)
    height, length, pitch = b.param("height", I32), *(b.param(name, I32, multiple_of=multiple) for name in "lp")
    loaded = t.load_fragment(b, source, whole(t.make_tensor_desc((height, length), (pitch, 1), F16)), rows(8), thread)
    turned = t.make_tensor_desc((32, height), (height, 1), F16)
    t.check_gemm_shapes(turned, dense(F16, 5, 7))
    t.store_fragment(b, target, whole(turned.permute([1, 0])), loaded, thread)
    x, y = np.arange(13 * stride, dtype=np.float16).reshape(13, stride), np.ones((32, 13), np.float16)
    launch(b, x, y, 13, 20, stride)
    np.testing.assert_array_equal(y.T, np.pad(x[:, :20], ((0, 0), (0, 12))))
    assert {op.attrs.get("vec", 1) for op in b.kernel.body.walk() if "global_load" in op.name} == {width}
    with pytest.raises(ValueError, match="run-time values"):
        t.lds_allocation(turned)


@emulated
def test_registers_move_in_order():
    b, *_ = kernel()
    source = b.vec_pack([b.const_i32(number) for number in (10, 11, 12)], I32)
    moved = move_registers_into(b, move_registers(b, source, [(2, 0), (0, 3), (1, 3)], 4), source, [(0, 1)])
    assert results(b, [b.vec_extract(moved, lane) for lane in range(4)])[:, 0].tolist() == [12, 10, 0, 11]
    assert (storage_slots(F16, 8, 2, 3), storage_slots(FP6E2M3, 32, 16, 16)) == (range(2, 5), range(3, 6))
    assert fragment_dtype_ok(FP6E2M3)[0] and "scalar IR type" in fragment_dtype_ok("f16")[1]


def staged_product(read_swizzle=True, read_origin=0, stride=64):
    b, thread, source, target = kernel(F16, F32)
    tensor = t.make_tensor_desc((16, 64), (stride, 1), F16)
    memory = b.smem_alloc(F16, [1024], "staged")
    loaded = t.load_fragment(b, source, whole(dense(F16, 16, 32)), rows(8), thread)
    t.store_fragment(b, memory, whole(tensor), loaded, thread, lds_swizzle=stride == 64)
    b.sync()
    part = t.load_fragment(
        b, memory, t.make_window(tensor, (0, read_origin)), MMA.a_desc, thread, lds_swizzle=read_swizzle
    )
    sums = t.make_fragment(MMA.c_desc, F32)
    t.fill_fragment(b, sums, 0)
    t.store_fragment(
        b, target, whole(dense(F32, 16, 16)), MMA(b, t.transform_fragment(b, part, MMA.a_desc), part, sums), thread
    )
    return b.kernel


class TestRecorder:
    def test_it_records_each_call_and_changes_nothing(self):
        built, pipeline = recorder.record_build(staged_product)
        assert serialize(built) == serialize(staged_product())
        assert [node.kind for node in pipeline.nodes] == ["load", "store", "load", "fill", "reorder", "mma", "store"]
        assert [(each.space, each.vw, each.op_fanout) for each in pipeline.transactions] == [
            ("global", 8, 1),
            ("lds", 8, 1),
            ("lds", 4, 2),
            ("reg", 1, 0),
            ("global", 1, 4),
        ]
        assert (pipeline.arch, pipeline.wave_size) == ("gfx942", 64)
        *_, fill, reorder, product, store = pipeline.nodes
        assert product.consumes == (reorder.produces, reorder.consumes[0], fill.produces)
        assert store.consumes == (product.produces,)
        assert recorder.verify_roundtrip(pipeline) == pipeline.lds_spaces() != []
        assert verify_lds_roundtrip(pipeline, *pipeline.lds_spaces(), tile_k=32) == [0]
        assert verify_mma_soundness(pipeline) == 1

    def test_the_witness_sees_what_was_not_recorded(self):
        built, pipeline = recorder.record_build(staged_product)
        assert dataclasses.astuple(recorder.witness(pipeline, built))[:4] == (8, 8, 2, 2)
        del pipeline.nodes[0]
        assert not recorder.witness(pipeline, built, raise_on_gap=False).mem_ok
        with pytest.raises(recorder.CoverageError, match="has 8 loads and stores"):
            recorder.witness(pipeline, built)

    def test_the_witness_counts_the_words_of_6_bit_data(self):
        b, thread, pointer = kernel(I32)
        with recorder.record_pipeline() as pipeline:
            window = whole(dense(FP6E2M3, 16, 64))
            t.store_fragment(b, pointer, window, t.load_fragment(b, pointer, window, rows(16), thread), thread)
        assert recorder.witness(pipeline, b.kernel).mem_counted == 4

    def test_a_read_that_forgets_the_swizzle_is_found(self):
        with pytest.raises(AssertionError, match=r"in staged\d+, thread \d+ reads address"):
            recorder.verify_roundtrip(recorder.record_build(staged_product, read_swizzle=False)[1])

    @pytest.mark.parametrize(
        ("bug", "text"),
        [({"read_origin": 32}, "which no store writes"), ({"stride": 24, "read_swizzle": False}, "2 times")],
        ids=["unwritten", "overlap"],
    )
    def test_a_broken_round_trip_is_found(self, bug, text):
        _, pipeline = recorder.record_build(staged_product, **bug)
        with pytest.raises(RoundTripError, match=text):
            verify_lds_roundtrip(pipeline, *pipeline.lds_spaces(), tile_k=32)

    @pytest.mark.parametrize("step", [16, 12])
    def test_a_store_must_stay_in_its_half(self, step):
        b, thread = kernel()
        tensor, memory, fragment = (
            dense(F16, 32, 16),
            b.smem_alloc(F16, [512]),
            t.make_fragment(rows(4), F16, b.zero_vec(F16, 4)),
        )
        with recorder.record_pipeline() as pipeline, b.scf_for(b.const_i32(0), b.const_i32(64), b.const_i32(32)) as k:
            window = t.make_window(
                tensor, (b.mul(b.mod(b.div(k, b.const_i32(32)), b.const_i32(2)), b.const_i32(step)), 0)
            )
            t.store_fragment(b, memory, window, fragment, thread)
            t.load_fragment(b, memory, window, rows(4), thread)
        pipeline.wave_size = 64
        assert resolve_origin(window.origin, {"k": 96, "tid": 0}) == (step, 0)
        if step == 16:
            assert verify_lds_roundtrip(pipeline, id(memory), tile_k=32) == [0, 1]
        else:
            with pytest.raises(RoundTripError, match="leaves its half"):
                verify_lds_roundtrip(pipeline, id(memory), tile_k=32)

    def test_the_bundled_double_buffered_gemm_raises_no_alarm(self):
        _, pipeline = recorder.record_build(instances.GEMM_BATCHED.build, "gfx1151", "f16", (32, 64), 2)
        operands = pipeline.lds_spaces()[:2]
        assert recorder.verify_roundtrip(pipeline) == operands
        assert [verify_lds_roundtrip(pipeline, space, tile_k=32) for space in operands] == [[0, 1]] * 2

    def test_unsound_layouts_are_found(self):
        _, pipeline = recorder.record_build(staged_product)
        pipeline.nodes[5] = dataclasses.replace(pipeline.nodes[5], a_enc=rows(8).layout)
        with pytest.raises(MmaSoundnessError, match="mixes the rows"):
            verify_mma_soundness(pipeline)

    def test_a_declared_target_binds_and_a_failure_stops_the_recording(self):
        with pytest.raises(ValueError, match="the pipeline is for gfx950"):
            recorder.record_build(staged_product, declared_arch="gfx950", declared_wave_size=64)
        with pytest.raises(ValueError, match="give both"):
            recorder.record_build(staged_product, declared_arch="gfx942")
        assert staged_product().body.ops


class TestOptimizer:
    @pytest.mark.parametrize(
        ("target", "keywords", "kind", "cost"),
        [
            (rows(4), {}, "identity", 0),
            (rows(4).swap_dims(0, 1), {}, "relabel", 0),
            (rows(4, thread_order=[1, 0]), {}, "cross_lane", 10),
            (rows(4, thread_order=[1, 0]), {"through_lds": True, "lds_conflict_cost": (1, 2)}, "reposition_lds", 5),
            (rows(4, thread_order=[1, 0]), {"through_lds": True, "lds_conflict_cost": 9}, "cross_lane", 10),
            (rows(8), {}, "invalid", np.inf),
        ],
        ids=list(range(6)),
    )
    def test_the_cost_of_each_edge(self, target, keywords, kind, cost):
        found = optimizer.evaluate_transform(rows(4).layout, target.layout, **keywords)
        assert (found.edge.kind, found.edge.cost, found.works, found.sound) == (kind, cost, kind != "invalid", "n/a")

    @pytest.mark.parametrize(("bits", "cost"), [(32, 1), (16, 2), (8, 4)])
    def test_a_reorder_within_words_costs_more(self, bits, cost):
        tile = t.make_tile_desc(shape=(32, 16), thread_tile=(2, 4), thread_dist=(16, 4), wave_size=64)
        assert (
            optimizer.evaluate_transform(tile.layout, tile.reorder_registers([1, 0]).layout, dtype_bits=bits).edge.cost
            == cost
        )

    def test_only_one_striping_is_an_operand(self):
        candidates, canon = optimizer.enumerate_stripings((16, 16), 64), rows(4, thread_order=[1, 0]).layout
        assert len(candidates) == 6
        asked = {"canon": canon, "k_partner": canon, "k_partner_canon": canon}
        ranked = optimizer.optimize_layout(rows(4).layout, candidates, **asked)
        assert [name for name, found in ranked if found.works] == [ranked[0][0]] == ["lanes(16x4) tile(1x4) order10"]
        assert optimizer.recommend(ranked) == ("measure", ranked[:1], (ranked[0][1].edge,))
        assert optimizer.recommend(optimizer.optimize_layout(canon, candidates, **asked))[0] == "decided"
        assert optimizer.recommend(ranked[1:]) == ("none", [], ())


class TestBankConflicts:
    COLUMN = t.make_tile_desc(shape=(64, 8), thread_tile=(1, 8), thread_dist=(64, 1), wave_size=64)

    @pytest.mark.parametrize(("stride", "cycles"), [(64, 64), (32, 32), (16, 16), (8, 8), (72, 8)])
    def test_the_rule_worked_out_for_a_column(self, stride, cycles):
        """Eight phases of 8 lanes, which are 8, 4, 2, 1 and 1 deep at these strides of f16."""
        accesses, width = lds.addr_map(
            self.COLUMN, (stride, 1), origin=(0, 0), n_lanes=64, dtype_name="f16", lds_swizzle=False
        )
        assert width == lds.access_width(self.COLUMN, (stride, 1), "f16") == 8
        found = lds.simulate(accesses, lds.GFX90A, 2)
        assert (found["IDX"], found["productive"], found["BC"]) == (cycles, 8, cycles - 8)
        assert lds.gate(found, {"conflicts_per_access": cycles / 8 - 1})
        with pytest.raises(lds.ConflictModelError, match="was measured"):
            lds.gate(found, {"conflicts_per_access": cycles / 8})

    @emulated
    @pytest.mark.parametrize("swizzle", [False, True])
    def test_the_addresses_are_where_a_store_really_goes(self, swizzle):
        b, thread = kernel()
        tensor, memory = t.make_tensor_desc((17, 64), (64, 1), I32), b.smem_alloc(I32, [17 * 64])
        for row in range(17):
            b.smem_store_vN(memory, [b.add(thread, b.const_i32(64 * row))], b.const_i32(-1), 1)
        b.sync()
        own = t.make_fragment(rows(8), I32, b.vector_splat(thread, 8))
        t.store_fragment(b, memory, t.make_window(tensor, (1, 8)), own, thread, lds_swizzle=swizzle)
        b.sync()
        read = [b.smem_load_vN(memory, b.add(thread, b.const_i32(64 * row)), dtype=I32, n=1) for row in range(17)]
        expected = np.full(17 * 64, -1)
        for access in lds.addr_map(rows(8), tensor, origin=(1, 8), n_lanes=64, lds_swizzle=swizzle)[0]:
            expected[access["base"] :][: access["vw"]] = access["lane"]
        np.testing.assert_array_equal(results(b, [b.vec_extract(each, 0) for each in read]).ravel(), expected)

    def test_padding(self):
        sweep = [lds.predict_pad_sweep(stride, "b64", "gfx90a", pad0_depth=16) for stride in (32, 34, 36, 40, 44)]
        assert sweep == [7, 1, 0, 1, 0]
        pads = [
            lds.recommend_pad(64, "b64", "gfx90a", dtype_bytes=2, pad0_depth=16, max_extra_pad=most)
            for most in (None, 4)
        ]
        assert pads == [8, None]
        with pytest.raises(ValueError, match="the known ones are gfx908, gfx90a"):
            lds.arch_lds("gfx906")


class TestCoalescing:
    def test_runs_are_aligned_powers_of_two(self):
        held = {(0, register): (address,) for register, address in enumerate([8, 9, 1, 2, 3, 4, 5, 6, 7])}
        address = addr_fn_from_strides([1])
        for order, expected in (("reg", [0, 0, 1, 2, 2, 3, 3, 3, 3]), ("addr", [3, 3, 0, 1, 1, 2, 2, 2, 2])):
            numbers, most = vector_transactions(held, address, 32, order)
            assert ([numbers[slot] for slot in held], most) == (expected, 4)

    @pytest.mark.parametrize(
        ("strides", "waves", "lines", "ratio"),
        [((32, 1), 1, [8], 1), ((32, 1), 2, [8, 8], 1), ((4096, 1), 1, [16], 2), ((1, 16), 1, [4] * 8, 4)],
        ids=["dense", "two_waves", "half_lines", "transposed"],
    )
    def test_lines_of_128_bytes(self, strides, waves, lines, ratio):
        tile = t.make_tile_desc(
            shape=(16 * waves, 32), thread_tile=(1, 8), thread_dist=(16, 4), wave_dist=(waves, 1), wave_size=64
        )
        report = analyze_coalescing(tile.layout, "MN", strides, 16, line_bytes=128)
        assert [each.lines for each in report.per_instruction] == lines
        assert (report.worst_lines, report.footprint_ratio, report.fully_coalesced) == (lines[0], ratio, ratio == 1)


STEPS = [
    graphs.unmerge("m", ("row", "column"), (3, 4)),
    graphs.xor(("row", "column"), ("p", "q")),
    graphs.embed(("p", "r"), "h", (2, 1)),
    graphs.offset("h", "y", -1),
    graphs.slice_window("q", "x", 5, 9),
    graphs.merge(("p", "q"), "flat", (3, 4)),
    graphs.freeze("channel", 2),
    graphs.broadcast("copy"),
]


def graph(*steps, out=()):
    return graphs.make_transform_graph(graphs.inputs(m=12, r=None, copy=2), *steps, graphs.outputs(*out))


class TestTransformGraphs:
    def test_each_step_and_any_order_of_them(self):
        made = graph(*STEPS, out=("y", "x", "channel"))
        assert made == graph(*STEPS[::-1], out=made.outputs) and made.edge("flat") == ("flat", 12, STEPS[5])
        for m, r in itertools.product(range(12), range(3)):
            row, column = np.unravel_index(m, (3, 4))
            expected = (2 * row + r - 1, (column ^ row) + 5, 2)
            assert made.evaluate((m, r, 1)) == expected and made.resolve((m, r, 0))["flat"] == m ^ row
            assert graphs.transform_address_of(made, dense(F16, 7, 9, 3), (m, r, 0)) == np.dot(expected, (27, 3, 1))

    @pytest.mark.parametrize(
        ("call", "error", "text"),
        [
            (lambda: graph(STEPS[6], STEPS[6]), ValueError, "written twice"),
            (lambda: graph(graphs.offset("a", "b", 1), graphs.offset("b", "a", 1)), ValueError, "cycle"),
            (lambda: graph(STEPS[1]), ValueError, "unknown coordinate 'row'"),
            (lambda: graph(graphs.unmerge("m", ("a", "b"), (3, 5))), ValueError, "has the length 12"),
            (lambda: graph(graphs.xor(("r", "m"), ("a", "b"))), ValueError, "power of two"),
            (lambda: graphs.embed(("a", "b"), "c", (1, -1)), ValueError, "at least 0"),
            (lambda: graphs.merge(("a", "b"), "c", (2,)), ValueError, "needs 1"),
            (lambda: graph().evaluate([0, 0, 0]), TypeError, "a tuple"),
            (lambda: graphs.address_of(dense(F16, 2, 2), (1,)), ValueError, "must be 2"),
        ],
        ids=list(range(9)),
    )
    def test_refusals(self, call, error, text):
        with pytest.raises(error, match=text):
            call()


class TestPictures:
    def test_the_cells_say_who_holds_what(self):
        """The instruction's A has row 1, k 6 in register 2 of lane 17."""
        layout = MMA.a_layout
        assert pictures.LogicalTileComponent(layout).grid().cells[1, 6] == ("17:2", pictures.accent_tint(1))
        assert pictures.LogicalTileComponent(layout, row_coord=1).grid().cells[6, 1].label == "17:2"
        assert pictures.RegisterFileComponent(layout).grid().cells[17, 2].label == "1,6"
        held, address = pictures.lds_inputs(MMA.a_desc, stride=16, pad=2)
        assert pictures.LdsBankView(held, address, 32, 4).grid().cells[divmod(1 + 6 * 18, 32)].label == "17"
        assert pictures.coop_forward_map(MMA.a_desc, n_waves=2)[64 + 17, 2] == (1, 6)
        stores = (MMA.c_desc, rows(4), rows(8))
        assert [pictures.classify_epilogue(MMA.c_desc, each)[0] for each in stores] == [
            "direct",
            "cross_lane",
            "unknown",
        ]

    @pytest.mark.rocke(needs=["matplotlib"])
    def test_each_picture_has_the_colours_of_its_cells(self, tmp_path):
        from matplotlib.image import imread

        small = {(lane, register): (lane, register) for lane in range(4) for register in range(2)}
        stage = pictures.FlowStage("$a^$", pictures.RegisterFileComponent(small), "global")
        one = t.TileMma((16, 16, 4), a=F32, b=F32, c=F32, target="gfx942")
        files = [
            *pictures.render_views(small, out_dir=tmp_path / "new", dtype_bits=32, replicate=(2, 1), combined=False),
            pictures.MmaTee.from_mma(one).render(tmp_path, "tee"),
            *pictures.Pipeline([stage] * 2, "flow").render_panels(tmp_path / "flow.png", dpi=60),
            pictures.render_coalescing(
                analyze_coalescing(small, "MN", (64, 1), 32, line_bytes=64), tmp_path / "lines.png", dtype_label="f32"
            ),
            recorder.record_build(staged_product)[1].block_diagram(tmp_path / "blocks.png", title="$a^$"),
        ]
        assert len(set(files)) == 8
        for file in files:
            assert np.isclose(imread(file)[..., :3], pictures.accent_tint(1), atol=0.01).all(axis=-1).sum() > 50, file
