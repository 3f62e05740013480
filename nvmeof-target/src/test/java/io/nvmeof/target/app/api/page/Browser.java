package io.nvmeof.target.app.api.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.NoSuchElementException;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.CommandInfo;
import org.openqa.selenium.remote.HttpCommandExecutor;
import org.openqa.selenium.remote.RemoteExecuteMethod;
import org.openqa.selenium.remote.RemoteWebDriver;
import org.openqa.selenium.remote.http.HttpClient;
import org.openqa.selenium.remote.http.HttpMethod;

/**
 * Headless Chromium from the PATH. Elements are named by CSS selectors and buttons by their labels, and every action
 * waits until it can be done.
 */
final class Browser implements AutoCloseable {
    /** It leads to 127.0.0.1, but the browser takes it for another machine. */
    static final String REMOTE_NAME = "target.test";

    /** Only a failing test waits this long. */
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("nvmeof.browser.patience", 120));

    private static final Pattern DRIVER_PORT = Pattern.compile("started successfully on port (\\d+)");
    private static final String DEV_TOOLS = "devTools";

    /** Ends the driver and the browser when its input closes, which happens however this process ends. */
    private static final String KEEPER = """
        set -m
        "$0" --port=0 </dev/null &
        exec >/dev/null
        trap '' HUP INT TERM
        read -r
        kill -KILL -- -$!
        wait
        rm -rf "$TMPDIR"
        """;

    /** Null unless it can be seen and pressed. */
    private static final String FIND_BUTTON = """
        const [scope, label] = arguments;
        const button = [...document.querySelectorAll(`${scope} button`)].find((each) => {
          return each.textContent === label && each.checkVisibility() && each.ariaDisabled !== 'true';
        });
        button?.scrollIntoView({ block: 'center' });
        return button;
        """;

    /** A place in the window. */
    record Spot(Object x, Object y) {}

    private final Path downloads;
    private final Process keeper;
    private final RemoteWebDriver driver;

    Browser() throws IOException {
        ChromeOptions options = new ChromeOptions().setBinary(find("chromium"));
        ProcessBuilder command = new ProcessBuilder("bash", "-c", KEEPER, find("chromedriver"));
        downloads = Files.createTempDirectory("nvmeof-browser-");
        command.environment().put("TMPDIR", downloads.toString());
        keeper = command.redirectError(ProcessBuilder.Redirect.DISCARD).start();
        try {
            CommandInfo devTools = new CommandInfo("/session/:sessionId/goog/cdp/execute", HttpMethod.POST);
            URL url = driverUri().toURL();
            HttpClient client = HttpClient.Factory.createDefault().createClient(url);
            driver = new RemoteWebDriver(
                    new HttpCommandExecutor(client, Map.of(DEV_TOOLS, devTools), url), configure(options));
        } catch (IOException | RuntimeException failure) {
            keeper.getOutputStream().close();
            throw failure;
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(40))
                .pollInSameThread()
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }

    Path downloads() {
        return downloads;
    }

    void open(URI page) {
        driver.get(page.toString());
    }

    void setWindow(int width, int height, String colorScheme) {
        devTools(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
        Map<String, String> scheme = Map.of("name", "prefers-color-scheme", "value", colorScheme);
        devTools("Emulation.setEmulatedMedia", Map.of("features", List.of(scheme)));
    }

    void click(String selector) {
        eventually(() -> element(selector).click());
    }

    void press(String scope, String label) {
        eventually(() -> button(scope, label).click());
    }

    /** Presses a button of the dialog, and waits until that has closed. */
    void answer(String label) {
        press("dialog[open]", label);
        eventually(() -> assertThat(text("dialog")).isEmpty());
    }

    /** Makes the first click of a double click, so that a test can let the page change before the second. */
    Spot firstClick(String scope, String label) {
        eventually(() -> button(scope, label));
        Spot spot = middleOf(button(scope, label));
        clickAt(spot, 1);
        return spot;
    }

    void secondClick(Spot spot) {
        clickAt(spot, 2);
    }

    Spot spotOf(String scope, String label) {
        eventually(() -> button(scope, label));
        return middleOf(button(scope, label));
    }

    /** Moves the pointer to this share of an element's width. */
    void pointAt(String selector, double share) {
        WebElement area = element(selector);
        int fromMiddle = (int) ((share - 0.5) * area.getSize().getWidth());
        new Actions(driver).moveToElement(area, fromMiddle, 0).perform();
    }

    void focus(String scope, String label) {
        eventually(() -> run("arguments[0].focus()", button(scope, label)));
    }

    /** Sends them to whatever has the focus. */
    void keys(CharSequence... keys) {
        driver.switchTo().activeElement().sendKeys(keys);
    }

    /** What the keyboard sends while Enter is held down. */
    void repeatEnter() {
        devTools("Input.dispatchKeyEvent", Map.of("type", "keyDown", "key", "Enter", "text", "\r", "autoRepeat", true));
    }

    void type(String selector, String text) {
        eventually(() -> element(selector).clear());
        element(selector).sendKeys(text);
    }

    /** Chooses the option whose label begins so. */
    void choose(String menuSelector, String label) {
        eventually(() -> {
            assertThat(element(menuSelector).isDisplayed()).isTrue();
            element(menuSelector)
                    .findElement(By.xpath(".//option[starts-with(., '" + label + "')]"))
                    .click();
        });
    }

    /** What can be seen of it, which is nothing if it is hidden. */
    String text(String selector) {
        String script = "const node = arguments[0]; return node.checkVisibility() ? node.innerText : '';";
        return (String) run(script, element(selector));
    }

    void awaitText(String selector, String... parts) {
        eventually(() -> assertThat(text(selector)).contains(parts));
    }

    int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    Object run(String script, Object... arguments) {
        return driver.executeScript(script, arguments);
    }

    /** The errors that the console has shown since the last call, except for requests that failed. */
    List<String> takeErrors() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .filter(entry -> entry.getLevel().equals(Level.SEVERE))
                .map(LogEntry::getMessage)
                .filter(message -> !message.contains("Failed to load resource"))
                .toList();
    }

    Object devTools(String command, Map<String, ?> parameters) {
        return new RemoteExecuteMethod(driver).execute(DEV_TOOLS, Map.of("cmd", command, "params", parameters));
    }

    @Override
    public void close() throws IOException {
        try (var _ = keeper.getOutputStream()) {
            driver.quit();
        }
        keeper.onExit().join();
    }

    private ChromeOptions configure(ChromeOptions options) {
        options.setExperimentalOption("prefs", Map.of("download.default_directory", downloads.toString()))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP " + REMOTE_NAME + " 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.*");
        return System.getProperty("user.name").equals("root") ? options.addArguments("--no-sandbox") : options;
    }

    private URI driverUri() throws IOException {
        return keeper.inputReader()
                .lines()
                .map(DRIVER_PORT::matcher)
                .filter(Matcher::find)
                .map(found -> URI.create("http://127.0.0.1:" + found.group(1)))
                .findFirst()
                .orElseThrow(() -> new IOException("chromedriver did not start"));
    }

    private void clickAt(Spot spot, int count) {
        for (String type : List.of("mousePressed", "mouseReleased")) {
            devTools(
                    "Input.dispatchMouseEvent",
                    Map.of("type", type, "x", spot.x(), "y", spot.y(), "button", "left", "clickCount", count));
        }
    }

    private Spot middleOf(WebElement element) {
        String script = "const box = arguments[0].getBoundingClientRect();"
                + " return [box.x + box.width / 2, box.y + box.height / 2];";
        List<?> middle = (List<?>) run(script, element);
        return new Spot(middle.getFirst(), middle.getLast());
    }

    private WebElement button(String scope, String label) {
        if (run(FIND_BUTTON, scope, label) instanceof WebElement button) {
            return button;
        }
        throw new NoSuchElementException(scope + " has no button '" + label + "' to press");
    }

    private WebElement element(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    private static String find(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> abort(program + " is not on the PATH"))
                .toString();
    }
}
