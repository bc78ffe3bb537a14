import pytest

from varsure.report.calculator.calculator_page import write_calculator


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def engine(request):
    return request.param


@pytest.fixture
def calculator(visit, tmp_path):
    def open_page(model, width=1280):
        write_calculator(model, tmp_path / "calculator.html")
        return visit(tmp_path / "calculator.html", width)

    return open_page
