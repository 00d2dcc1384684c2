"""Compares the extension with torch.matmul."""

import unittest

import torch  # isort: skip  # it loads the libraries that the extension needs

import matmul_torch


def halves(rows: int, columns: int) -> torch.Tensor:
    return (torch.rand(rows, columns) * 2 - 1).half().to(matmul_torch.device_type)


class MulMat(unittest.TestCase):
    def setUp(self) -> None:
        torch.manual_seed(1)

    def assert_agrees(self, weights: torch.Tensor, inputs: torch.Tensor) -> None:
        actual = matmul_torch.mul_mat(weights, inputs)
        expected = torch.matmul(inputs.double(), weights.double().T).float()
        torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-4)

    def test_whole_partial_and_empty_tiles(self) -> None:
        for m, n, k in (1, 1, 1), (32, 48, 64), (37, 53, 129), (0, 5, 7), (5, 7, 0):
            with self.subTest(m=m, n=n, k=k):
                self.assert_agrees(halves(m, k), halves(n, k))

    @unittest.skipIf(matmul_torch.device_type == "cpu", "too slow on the emulated GPU")
    def test_more_rows_of_tiles_than_a_grid_has(self) -> None:
        self.assert_agrees(halves(3, 2), halves(65536 * 16, 2))

    def test_views(self) -> None:
        self.assert_agrees(halves(19, 21).T, halves(9, 39)[1:, 1::2])

    def test_operands_that_do_not_fit_are_refused(self) -> None:
        with self.assertRaisesRegex(TypeError, "must be float16"):
            matmul_torch.mul_mat(halves(2, 3).float(), halves(2, 3))
        with self.assertRaisesRegex(ValueError, r"not \[2, 3\] and \[2, 4\]"):
            matmul_torch.mul_mat(halves(2, 3), halves(2, 4))
        with self.assertRaisesRegex(ValueError, "on one device"):
            matmul_torch.mul_mat(halves(2, 3), halves(2, 3).to("meta"))


if __name__ == "__main__":
    print("Back end:", matmul_torch.backend, flush=True)
    unittest.main(verbosity=2)
