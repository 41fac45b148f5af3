"""The page, in Chromium. With NBCLASSIFY_SCREENSHOTS, each screen is saved in that folder."""

import os
import pathlib
import shutil

import pytest
from rig import LAWN, scene, wait_for

pytestmark = pytest.mark.slow
webdriver = pytest.importorskip("selenium.webdriver")
errors = pytest.importorskip("selenium.common.exceptions")
Keys = webdriver.Keys

DESK, PHONE = (1280, 800), (375, 740)
STATE = "nbclassify/watch/gate/state"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def resize(self, size):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False})

    def use(self, path, action):
        """Waits for the last element at an XPath to be there, and to take the action."""

        def attempt():
            try:
                found = [each for each in self.driver.find_elements("xpath", path)
                         if each.is_displayed()]
                if found and found[-1].is_enabled():
                    action(found[-1])
                    return path
            except (errors.StaleElementReferenceException, errors.ElementClickInterceptedException):
                return None

        try:
            wait_for(attempt, path)
        except AssertionError:
            pytest.fail(f"no {path} in:\n{self.run('return document.body.innerText')}")

    def click(self, text):
        self.use(f"//*[self::button or self::a or self::label or self::summary]"
                 f"[starts-with(normalize-space(), '{text}')]",
                 lambda element: element.click())

    def fill(self, **values):
        for name, value in values.items():
            self.use(f"//dialog//input[@name='{name}']",
                     lambda box: (box.clear(), box.send_keys(value)))
        self.press(Keys.ENTER)
        wait_for(lambda: self.driver.find_elements("css selector", "dialog"), [])

    def press(self, *keys, holding=None):
        chain = webdriver.ActionChains(self.driver)
        if holding:
            chain.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            chain.send_keys(*keys).perform()

    def drag(self, selector, *points, kind="mouse"):
        """Through points that are parts of the element's size."""
        box = self.run("return document.querySelector(arguments[0]).getBoundingClientRect()",
                       selector)
        actions = webdriver.common.actions
        builder = actions.action_builder.ActionBuilder(
            self.driver, actions.pointer_input.PointerInput(kind, kind), duration=20)
        for index, (x, y) in enumerate(points):
            builder.pointer_action.move_to_location(round(box["x"] + x * box["width"]),
                                                    round(box["y"] + y * box["height"]))
            if index == 0:
                builder.pointer_action.pointer_down()
        builder.pointer_action.pointer_up()
        builder.perform()

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def expect(self, text):
        wait_for(lambda: text in self.run("return document.body.innerText") and text, text)

    def await_picture(self):
        self.use("//button[.='Hold']", lambda _: None)

    def look(self, name):
        """At both widths, nothing may stick out at the side."""
        folder = os.environ.get("NBCLASSIFY_SCREENSHOTS")
        wait_for(lambda: self.run(
            "return [...document.images].slice(0, 12).every(i => i.complete)"))
        for title, size in [("phone", PHONE), ("desk", DESK)]:
            self.resize(size)
            wait_for(lambda: self.run("const root = document.documentElement;"
                                      "return root.scrollWidth <= root.clientWidth"))
            if folder:
                self.driver.save_screenshot(str(pathlib.Path(folder) / f"{name}-{title}.png"))


@pytest.fixture(scope="module")
def driver():
    options = webdriver.ChromeOptions()
    for flag in ["--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu",
                 "--no-proxy-server", "--disable-background-networking",
                 "--disable-component-update",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    launcher = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=launcher, options=options) as driver:
        yield driver


@pytest.fixture
def page(driver):
    """No script may fail, and the page may break none of its own rules."""
    page = Page(driver)
    page.resize(DESK)
    yield page
    driver.get("about:blank")
    assert [entry for entry in driver.get_log("browser") if entry["source"] != "network"] == []


def test_from_an_empty_folder_to_a_right_state_on_mqtt(page, service, broker, mjpeg):
    def turn(state, light=1):
        mjpeg.draw = lambda: scene(state, light)
        service.await_frames(12)
        newest = service.get("view", camera="yard")["picture"]
        wait_for(lambda: page.run("return Number(document.querySelector('.picture').dataset.id)")
                 >= newest)

    page.driver.get(service.start().url)
    page.expect("Teach a camera")
    page.look("empty")
    page.click("MQTT")
    page.look("broker")
    page.fill(url=broker.url)
    page.click("Add camera")
    page.look("add-camera")
    page.fill(name="yard", uri=mjpeg.url, fps="10")
    page.await_picture()
    page.look("no-watch")
    page.drag(".picture", (0.3, 0.3), (0.5, 0.5), (0.7, 0.75))
    page.look("add-watch")
    page.fill(name="gate", classes="open, closed")
    assert service.watch()["polygon"] == pytest.approx([0.3, 0.3, 0.7, 0.3, 0.7, 0.75, 0.3, 0.75],
                                                       abs=0.01)
    page.click("closed")
    turn("open")
    page.press("1")
    broker.expect(STATE, "open")
    turn("closed")
    broker.expect(STATE, "closed")
    page.expect("Only 1 example of open")
    page.look("camera")

    turn("open", light=0.3)
    broker.expect(STATE, "None")
    page.click("Review")
    page.use("//button[.//*[.='unfamiliar']]", lambda card: card.click())
    page.look("review")
    page.press("2")
    broker.expect(STATE, "closed")
    page.click("Examples")
    page.expect("Select all")
    page.use("(//*[@class='photo'])[1]/button[.//span='closed'][not(span[@class='reason'])]",
             lambda card: card.click())
    page.use("//*[@role='toolbar']/button[span='open']", lambda choice: choice.click())
    broker.expect(STATE, "open")
    page.click("Download the model")
    page.expect("--features net")

    service.stop()
    page.expect("does not answer")
    broker.publish(STATE, "", "--retain")
    service.start()
    broker.expect(STATE, "open")
    page.driver.refresh()
    wait_for(lambda: len(page.driver.find_elements("css selector", ".photo")), 3)
    page.look("examples")
    page.click("History")
    page.expect("not known")
    page.look("history")
    page.use("//button[@class='change']", lambda change: change.click())
    page.look("change")


def test_an_rtsp_camera_is_taught_with_the_keyboard_and_lost(page, service, rtsp):
    def tab_to(text):
        wait_for(lambda: page.press(Keys.TAB) or page.run(
            "const at = document.activeElement; return at.ariaLabel || at.innerText"), text)

    rtsp.show(scene())
    page.driver.get(service.start().url)
    tab_to("Add camera")
    page.press(Keys.ENTER, "yard", Keys.TAB, rtsp.url, Keys.ENTER)
    page.await_picture()
    tab_to("Box in the middle")
    page.press(Keys.ENTER, "<i>gate", Keys.TAB, Keys.TAB, "open, closed", Keys.ENTER)
    tab_to("Corner 1 of <i>gate")
    page.press(Keys.ARROW_UP, Keys.ARROW_LEFT, holding=Keys.SHIFT)
    wait_for(lambda: service.watch("<i>gate")["polygon"][:4], [0.31, 0.31, 0.65, 0.35])
    page.press("2")
    wait_for(lambda: service.watch("<i>gate")["n_examples"], 1)
    rtsp.stop()
    page.expect("Offline")
    page.look("offline")
    rtsp.show(scene("open"))
    page.await_picture()
    service.await_frames(2)
    page.press("1")
    service.expect("open", "<i>gate")
    page.click("Camera settings")
    assert "hunter2" not in page.driver.page_source
    page.press(Keys.ESCAPE)
    page.click("Cameras")
    page.expect("1 camera")
    page.look("cameras")


def test_coverage_is_painted_anywhere_in_a_recording(page, service, film):
    film(service.folder / "clip.mkv", [scene(box=n >= 90) for n in range(100)])
    service.start("[camera yard]\nuri=clip.mkv\n[watch view]\ncamera=yard\nkind=coverage\n"
                  "classes=sky;grass\n")

    def painted(x, y):
        for example in service.get("examples", watch="view")["examples"]:
            mask = service.request("GET", "/api/mask", watch="view", classes="sky;grass;box",
                                   picture=example["picture"])
            return mask.status == 200 and mask.data[round(y * 240) * 320 + round(x * 320)]

    page.driver.get(service.url + "#/camera/yard")
    page.await_picture()
    page.use("//input[@type='range']", lambda slider: slider.send_keys(Keys.END))
    wait_for(lambda: page.run("const canvas = document.querySelector('.picture canvas');"
                              "return canvas.getContext('2d')"
                              ".getImageData(45, 175, 1, 1).data[0] > 180"))
    page.click("Paint this picture")
    page.use("//*[@class='sheet']/img", lambda _: None)
    page.drag(".sheet", (0.05, 0.13), (0.95, 0.13))
    page.press("2")
    page.drag(".sheet", (0.85, 0.5), (0.85, 0.95), kind="touch")
    wait_for(lambda: (painted(0.5, 0.13), painted(0.85, 0.7)), (1, 2))
    page.press("z", holding=Keys.CONTROL)
    wait_for(lambda: (painted(0.5, 0.13), painted(0.85, 0.7)), (1, 0))
    page.click("Redo")
    page.click("Eraser")
    page.drag(".sheet", (0.5, 0.05), (0.5, 0.2))
    wait_for(lambda: (painted(0.5, 0.13), painted(0.2, 0.13), painted(0.85, 0.7)), (0, 1, 2))
    page.click("Add class")
    page.fill(label="box")
    page.click("+")
    page.drag(".sheet", (0.2, 0.68), (0.2, 0.78))
    wait_for(lambda: painted(0.2, 0.73), 3)
    page.click("−")
    wait_for(lambda: len(service.watch("view")["coverage"]), 3)
    page.expect("Saved")
    page.look("paint")
    page.click("Done")
    page.await_picture()
    page.look("coverage")


def test_watches_are_moved_shared_and_deleted(page, yard):
    yard.post("camera", name="yard", fps=4)
    yard.post("watch", name="lawn", camera="yard", kind="anomaly", polygon=LAWN)
    page.driver.get(yard.url + "#/camera/yard")
    page.await_picture()
    page.drag(".picture", (0.15, 0.7))
    page.click("This is normal")
    yard.expect("OFF", "lawn")
    yard.show(scene(box=True))
    page.expect("lawn: unusual")
    page.look("anomaly")
    page.use("//a[@id='nav-review']", lambda link: link.click())
    page.use("//*[@class='strip']/img", lambda _: None)
    page.look("courses")
    page.driver.get(yard.url + "#/camera/yard/lawn")
    page.await_picture()
    page.drag(".picture", (0.15, 0.7), (0.25, 0.6))
    wait_for(lambda: yard.watch("lawn")["polygon"][:2], pytest.approx([0.12, 0.35], abs=0.01))
    page.click("Undo")
    wait_for(lambda: yard.watch("lawn")["polygon"][:2], [0.02, 0.45])
    page.click("Settings")
    page.look("watch-settings")
    page.click("Delete")
    page.click("Delete")
    wait_for(lambda: yard.watch("lawn"), {})
    wait_for(lambda: page.driver.find_elements("css selector", "dialog"), [])

    page.drag(".picture", (0.75, 0.5), (0.95, 0.9))
    page.use("//option[.='Shared with gate']", lambda option: option.click())
    page.click("Add watch")
    page.click("Select all 2")
    page.click("closed")
    wait_for(lambda: yard.watch("gate 2").get("n_examples"), 2)
