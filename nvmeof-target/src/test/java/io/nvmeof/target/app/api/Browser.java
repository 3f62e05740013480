package io.nvmeof.target.app.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.openqa.selenium.By;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.openqa.selenium.remote.RemoteWebDriver;

/**
 * Headless Chromium from the PATH. Elements are named by CSS selectors, and every action waits until it can be done.
 */
final class Browser implements AutoCloseable {
    /** Only a failing test waits this long. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final ChromeDriverService service;
    private final RemoteWebDriver driver;

    Browser(Path downloads) throws IOException {
        ChromeOptions options = new ChromeOptions()
                .setBinary(find("chromium"))
                .setExperimentalOption("prefs", Map.of("download.default_directory", downloads.toString()))
                .addArguments(
                        "--headless",
                        "--window-size=1400,1200",
                        "--disable-gpu",
                        "--disable-dev-shm-usage",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        service = new ChromeDriverService.Builder()
                .usingDriverExecutable(find("chromedriver"))
                .withTimeout(PATIENCE)
                .build();
        service.start();
        try {
            driver = new RemoteWebDriver(service.getUrl(), options, false);
        } catch (RuntimeException failure) {
            service.stop();
            throw failure;
        }
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(100))
                .pollInSameThread()
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(assertion);
    }

    void open(URI page) {
        driver.get(page.toString());
    }

    void click(String selector) {
        eventually(() -> element(selector).click());
    }

    void type(String selector, String text) {
        eventually(() -> element(selector).clear());
        element(selector).sendKeys(text);
    }

    void choose(String menuSelector, String option) {
        eventually(() -> {
            assertThat(element(menuSelector).isDisplayed()).isTrue();
            element(menuSelector)
                    .findElement(By.xpath(".//option[.='" + option + "']"))
                    .click();
        });
    }

    /** What can be seen of it, which is nothing if it is hidden. */
    String text(String selector) {
        return element(selector).getText();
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

    @Override
    public void close() {
        try (service) {
            driver.quit();
        }
    }

    private WebElement element(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    private static File find(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(folder -> Path.of(folder, program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseGet(() -> abort(program + " is not on the PATH"))
                .toFile();
    }
}
