package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.fault.FaultAction;
import io.nvmeof.target.fault.FaultRule;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LayoutPageTest extends PageCase {
    private static final int PHONE_WIDTH = 390;

    /** Lists what sticks out of the window or needs sideways scrolling. */
    private static final String TOO_WIDE = """
        return [...document.querySelectorAll('html, .scroll, dialog[open], .card')]
          .filter((node) => node.scrollWidth > node.clientWidth || node.getBoundingClientRect().right > innerWidth)
          .map((node) => node.outerHTML.slice(0, 80));
        """;

    /** Lists text below WCAG's contrast of 4.5, and fields' edges and plots' lines below 3. */
    private static final String TOO_FAINT = """
        const pen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
        function luminance(...layers) {
          for (const layer of layers) {
            pen.fillStyle = layer;
            pen.fillRect(0, 0, 1, 1);
          }
          const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => {
            const share = byte / 255;
            return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
          });
          return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
        }
        const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
        const faint = [];
        function check(node, color, least) {
          const pair = [luminance(...behind(node)), luminance(...behind(node), color)];
          const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
          if (contrast < least) {
            faint.push(`${contrast.toFixed(2)} ${node.outerHTML.slice(0, 80)}`);
          }
        }
        for (const node of [...document.querySelectorAll('body *')].filter((each) => each.checkVisibility())) {
          if ([...node.childNodes].some((child) => child instanceof Text && child.data.trim())) {
            check(node, getComputedStyle(node).color, 4.5);
          }
          if (node.matches('.field > :is(input, select, textarea)')) {
            check(node, getComputedStyle(node).borderColor, 3);
            check(node, getComputedStyle(node, '::placeholder').color, 4.5);
          }
          if (node.matches('.readouts dt')) {
            check(node, getComputedStyle(node, '::before').backgroundColor, 3);
          }
        }
        return faint;
        """;

    @ParameterizedTest
    @ValueSource(strings = {"light", "dark"})
    void everythingFitsAPhoneAndCanBeRead(String colorScheme) throws IOException {
        browser.setWindow(PHONE_WIDTH, 800, colorScheme);
        serve(API + USUAL.replace(DISK, DISK + "x".repeat(150)));
        String volume = "v".repeat(150);
        target.volumes().create(volume, 1 << 20, 512);
        target.volumes().snapshot(volume, null);
        browser.open(page());
        connect(ALICE + "y".repeat(150));
        browser.awaitText("#hosts", ALICE);
        checkLooks();

        target.faults().add(FaultRule.of(FaultAction.POWER_LOSS));
        browser.press("#faults", "Cut power…");
        checkDialog();
        browser.press("#faults", "Add fault…");
        browser.choose("[name=action]", "corrupt-data");
        browser.type("[name=nth]", "never\n");
        browser.awaitText("dialog .error", "never");
        checkDialog();
        browser.press("#subsystems", "Access…");
        browser.click("[name=access][value=listed]");
        checkDialog();
        browser.press("#disks", "Add disk…");
        checkDialog();
        browser.press("#volumes", "Revert…");
        checkDialog();

        stop();
        browser.awaitText("#state", "Unreachable");
        checkLooks();
    }

    @ParameterizedTest
    @ValueSource(strings = {"light", "dark"})
    void aLiveFabricFitsAPhoneAndCanBeRead(String colorScheme) throws IOException {
        browser.setWindow(PHONE_WIDTH, 800, colorScheme);
        Files.writeString(folder.resolve("fabric.yaml"), FabricPageTest.SCENARIO.replace("reader", "r".repeat(40)));
        show(FabricPageTest.CONFIG);
        target.fabric().orElseThrow().set("switch.pfc.xoff", "128KiB");
        target.fabric().orElseThrow().setStorming("real", true);
        browser.awaitText("#fabric-storms", "real");
        checkLooks();
        browser.press("#fabric", "Change a setting…");
        checkDialog();
    }

    private void checkDialog() {
        browser.spotOf("dialog", "Cancel");
        checkLooks();
        browser.answer("Cancel");
    }

    private void checkLooks() {
        eventually(() -> assertThat(browser.run(TOO_WIDE)).isEqualTo(List.of()));
        assertThat(browser.run(TOO_FAINT)).isEqualTo(List.of());
    }
}
