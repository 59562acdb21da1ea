import os
import shutil

import numpy as np
import pytest

import tagwright as tw

# Words and labels that would do harm if a page took them for markup, a template or a property.
HOSTILE = ["</script>", "<b>", "{{x}}", "<img/src=x/onerror=alert(1)>", "__proto__", "constructor"]
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def made_up():
    """Makes a text in which each word mostly has one label; the same for the same seed."""

    def make(labels, sentences, seed, noise=0.2):
        random = np.random.default_rng(seed)
        ids = random.zipf(1.25, (sentences, 8)) % (25 * len(labels))
        codes = np.where(random.random(ids.shape) < noise, random.integers(0, 999, ids.shape), ids)
        words = [[f"{labels[at % len(labels)].lower()}{at}" for at in row] for row in ids.tolist()]
        return tw.Corpus.from_lists(words, tag=np.array(labels)[codes % len(labels)].tolist())

    return make


@pytest.fixture(scope="session")
def tagged(made_up):
    """A rule list's score, with hostile words and labels."""
    model = tw.train(made_up(HOSTILE, 60, 1), method="backoff")
    gold = made_up(HOSTILE, 50, 2)
    return tw.score(gold, model.tag(gold, evidence=True), names=["<i>model</i>"])


@pytest.fixture(scope="session")
def compared(made_up):
    """Three outside systems that find spans, with errors of every class."""
    labels = ["O", "O", "B-PER", "I-PER", "O", "B-<b>", "I-<b>"]
    gold, *systems = (made_up(labels, 80, 3, noise) for noise in (0, 0.1, 0.15, 0.6))
    return tw.score(
        gold, *systems, train=made_up(labels, 30, 4), names=["</script>", "b", "c"], resamples=300
    )


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's page. The test fails on any console message, script error or request."""
    context, complaints = browser.new_context(offline=True), []
    context.set_default_timeout(20_000)

    def open_page(result, width=1100):
        path = tmp_path / "report.html"
        result.report(path)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: complaints.append(found))
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request))
        page.goto(path.as_uri())
        page.locator("figure.waiting:visible").first.wait_for(state="detached")
        return page

    yield open_page
    context.close()
    assert not complaints
