import concurrent.futures

import pytest
import torch
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.tools.tensor_descriptor import TensorDescriptor

DEVICE = triton.runtime.driver.active.get_active_torch_device()
WAVE = triton.runtime.driver.active.get_current_target().warp_size


@triton.jit
def product(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, mask=at < n) * tl.load(y + at, mask=at < n), mask=at < n)


def multiply(x, y):
    assert x.is_cuda and x.device == y.device
    out = torch.empty_like(x)
    product[lambda meta: (triton.cdiv(x.numel(), meta["BLOCK"]),)](x, y, out, x.numel(), BLOCK=128)
    return out


class Square(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return multiply(x, x)

    @staticmethod
    def backward(context, gradient):
        (x,) = context.saved_tensors
        return multiply(x, gradient.contiguous()) * torch.full((1,), 2.0, device="cuda")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int16])
def test_a_launch(dtype):
    x, y = (torch.randint(-9, 9, (300,), device=DEVICE).to(dtype) for _ in range(2))
    torch.testing.assert_close(multiply(x, y), x * y)


def test_autograd_and_an_optimiser():
    layer = torch.nn.Linear(8, 8).to("cuda")
    x = torch.randn(4, 8, device="cuda", requires_grad=True)
    Square.apply(layer(x)).sum().backward()
    (expected,) = torch.autograd.grad((layer(x) ** 2).sum(), x)
    torch.testing.assert_close(x.grad, expected)
    assert layer.weight.grad.device == DEVICE
    before = layer.weight.detach().cpu()
    torch.optim.AdamW(layer.parameters()).step()
    assert not torch.equal(layer.weight.cpu(), before)


def test_a_move_copies_and_a_tensor_knows_where_it_is():
    host = torch.ones(4)
    moved = [host.cuda(), host.to("cuda:0"), host.to(0), torch.as_tensor(host, device="cuda"), host.to(host.cuda())]
    for tensor in moved:
        tensor += 1
        assert (tensor.device, tensor[1:].device.type, (tensor * 2).is_cuda) == (DEVICE, "cuda", True)
        assert tensor.to(DEVICE) is tensor
        assert tensor.cpu().zero_().device.type == "cpu"
        assert tensor.tolist() == [2] * 4
    assert host.tolist() == [1] * 4
    assert not host.copy_(moved[0]).is_cuda
    with torch.device("cuda"):
        assert torch.zeros(1).is_cuda
    with pytest.raises(RuntimeError, match="ordinal"):
        host.to("cuda:1")


def test_properties_seeds_streams_events_and_autocast():
    about = torch.cuda.get_device_properties(0)
    assert (about.gcnArchName[:3], about.warp_size, torch.cuda.device_count()) == ("gfx", WAVE, 1)
    assert torch.version.hip
    draws = []
    for _ in range(2):
        torch.cuda.manual_seed_all(3)
        generator = torch.Generator(device="cuda").manual_seed(4)
        draws.append(torch.rand(3, device="cuda") + torch.rand(3, device="cuda", generator=generator))
    assert torch.equal(*draws)
    stream, start, end = torch.cuda.Stream(), torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    with torch.cuda.stream(stream), torch.cuda.device(0):
        start.record()
        multiply(*draws)
        end.record()
    torch.cuda.current_stream().wait_stream(stream)
    assert start.elapsed_time(end) > 0
    with torch.autocast("cuda"):
        assert (draws[0][None] @ draws[1][:, None]).dtype == torch.float16
        assert draws[0].half().softmax(0).dtype == torch.float32
    assert triton.testing.do_bench(lambda: multiply(*draws), warmup=1, rep=1) > 0


def test_a_thread():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        x = pool.submit(lambda: multiply(*torch.full((2, 4), 3.0, device="cuda"))).result()
    assert x.tolist() == [9] * 4


def test_a_table_of_addresses():
    @triton.jit
    def gather(table, out):
        source = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
        tl.store(out + tl.program_id(0) * 16 + tl.arange(0, 16), tl.load(source + tl.arange(0, 16)))

    rows, out = [torch.randn(16, device="cuda") for _ in range(3)], torch.empty(3, 16, device="cuda")
    gather[(3,)](torch.tensor([row.data_ptr() for row in rows], device="cuda"), out)
    assert torch.equal(out, torch.stack(rows))


def test_gluon():
    @gluon.jit
    def copy(x, y, LAYOUT: gl.constexpr):
        at = gl.arange(0, 256, layout=LAYOUT)
        gl.store(y + at, gl.load(x + at))

    x, y = torch.randn(256, device="cuda"), torch.empty(256, device="cuda")
    copy[(1,)](x, y, gl.BlockedLayout([1], [WAVE], [4], [0]))
    assert torch.equal(x, y)


def test_descriptors_of_the_host_and_of_the_device():
    @triton.jit
    def copy_corner(source, out):
        target = tl.make_tensor_descriptor(out, [16, 16], [16, 1], [16, 16])
        target.store([0, 0], source.load([16, 16]))

    triton.set_allocator(lambda size, align, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    x, out = torch.randn(24, 32, device="cuda"), torch.empty(16, 16, device="cuda")
    copy_corner[(1,)](TensorDescriptor.from_tensor(x, [16, 16]), out)
    assert torch.equal(out, torch.nn.functional.pad(x[16:, 16:], (0, 0, 0, 8)))


def test_device_print(capfd):
    @triton.jit
    def show(x):
        tl.device_print("seen", tl.load(x + tl.arange(0, 2)))

    show[(1,)](torch.tensor([4711, -3], dtype=torch.int32, device="cuda"), num_warps=1)
    assert {"pid (0, 0, 0) idx (0) seen: 4711", "pid (0, 0, 0) idx (1) seen: -3"} == set(
        capfd.readouterr().out.splitlines()
    )


def test_the_assembly_is_there_for_whoever_reads_it():
    x = torch.ones(4, device="cuda")
    compiled = product[(1,)](x, x, x.clone(), 4, BLOCK=64)
    assert "amdgcn" not in compiled.asm
    assert "mul_f32" in compiled.asm["amdgcn"]
    assert compiled.asm["hsaco"].startswith(b"\x7fELF")


def test_a_custom_operator_takes_its_body_for_the_device():
    @torch.library.custom_op("suite::square", mutates_args=())
    def square(x: torch.Tensor) -> torch.Tensor:
        return torch.zeros_like(x)

    square.register_kernel("cuda")(lambda x: multiply(x, x * torch.ones(1, device="cuda")))
    x = torch.full((4,), 3.0)
    assert (square(x.cuda()).tolist(), square(x).tolist()) == ([9] * 4, [0] * 4)


def test_the_host_s_tensors_stay_there_in_views_and_in_backward():
    host, x = torch.ones(4), torch.ones(4, device="cuda", requires_grad=True)
    places = [host.view_as(x).is_cuda]
    y = x * 2
    y.register_hook(lambda gradient: places.extend([host.is_cuda, gradient.is_cuda]))
    y.cpu().sum().backward()
    assert places == [False, False, True]


def test_a_copy_of_every_bit_pattern_counts_as_written():
    x = torch.empty(65536, dtype=torch.float16, device="cuda")
    x.copy_(torch.arange(65536).to(torch.int16).view(torch.float16))
    assert multiply(x, x).isnan().sum() == x.isnan().sum()
