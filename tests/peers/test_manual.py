from tests.docs import pages


def test_the_page_on_pytorch_runs(here):
    pages.assert_runs(pages.ROOT / "docs/pytorch.md")
