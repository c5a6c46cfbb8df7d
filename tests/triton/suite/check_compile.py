import torch


def gated(x, y):
    if not x.is_cuda:
        return x
    y = y + torch.ones(1).to("cuda")
    return torch.softmax(x * torch.arange(x.shape[1], device="cuda"), dim=1) * y


def test_a_compiled_function_and_its_backward():
    x, y = (torch.randn(5, 40, device="cuda", requires_grad=True) for _ in range(2))
    compiled, eager = torch.compile(gated)(x, y), gated(x, y)
    torch.testing.assert_close(compiled, eager)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.square().sum(), x)[0] for each in (compiled, eager)), atol=1e-4, rtol=1e-4
    )


def test_a_compiled_module():
    module, x = torch.nn.GELU().cuda(), torch.randn(70, device="cuda")
    torch.testing.assert_close(torch.compile(module)(x), module(x))
