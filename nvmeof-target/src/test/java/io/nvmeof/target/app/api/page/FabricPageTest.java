package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.fabric.FabricStatus;
import io.nvmeof.target.fabric.LiveFabric;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class FabricPageTest extends PageCase {
    static final String CONFIG = USUAL.replace("tcp://127.0.0.1:0", "rdma://auto") + "fabric: fabric.yaml\n";
    static final String SCENARIO = """
        title: <img src=x> & more
        duration: 1ms
        link: {rate: 10G}
        switch: {pfc: {xoff: 64KiB, xon: 48KiB}}
        hosts: [reader, real]
        targets: [t1..2, disk]
        switches: [s]
        links: {reader -- s: {}, real -- s: {}, t1..2 -- s: {}, disk -- s: {}}
        workloads:
          <i>in/cast?: {host: reader, target: t1..2}
        variants:
          pfc:
          <b>dcqcn: {switch: {ecn: {kmin: 4k, kmax: 32k, pmax: 50%}}, nic: {dcqcn: on}}
          lossy: {switch: {pfc: off, buffer: 128KiB}}
        live: {target: disk, hosts: {real: any}, time-scale: 500}
        """;

    private LiveFabric fabric;

    @Test
    void aTargetWithoutALiveFabricShowsNone() throws IOException {
        show(USUAL);
        assertThat(browser.text("#fabric")).isEmpty();
        assertThat(browser.text("#state")).isEqualTo("Live");
    }

    @Test
    void withoutARocePortTheModelStandsStill() throws IOException {
        Files.writeString(folder.resolve("fabric.yaml"), SCENARIO);
        show(USUAL + "fabric: fabric.yaml");
        assertThat(browser.text("#fabric-links")).contains("0% of 10 Gb/s").doesNotContain("100%");
        browser.awaitText("#fabric-summary", "only while the target has a RoCEv2 port");
    }

    @Test
    void pausesAreDrawnWhileTrafficRunsAndGoWhenItStops() throws IOException {
        showFabric(SCENARIO);
        awaitDrawn(".lane.paused", "t1 → s, ‖ [1-9]\\d%");
        awaitDrawn(".lane", "s → reader, [\\d.]+ KiB");
        awaitDrawn(".label.paused", "↓ ‖ [1-9]\\d%");
        assertThat(drawn(".node.real > title")).containsExactly("disk, a real target", "real, a real host");
        browser.awaitText("#fabric", "<img src=x> & more", "<i>in/cast?", "500 times slower");

        Browser.Spot stop = browser.firstClick("#fabric-workloads", "Stop");
        browser.spotOf("#fabric-workloads", "Start");
        browser.secondClick(stop);
        eventually(() -> assertThat(drawn(".label")).isEmpty());
        assertThat(fabric.status().workloads().getFirst().running()).isFalse();

        browser.press("#fabric-workloads", "Start");
        awaitDrawn(".lane.paused", "t2 → s.*");
    }

    @Test
    void onlyTheVariantThatIsSubmittedIsApplied() throws IOException {
        showFabric(SCENARIO);
        browser.press("#fabric", "Switch variant…");
        browser.click("[name=variant][value=pfc]");
        browser.keys(Keys.ARROW_DOWN);
        browser.keys(Keys.ESCAPE);
        assertThat(fabric.status().variant()).isEqualTo("pfc");

        browser.press("#fabric", "Switch variant…");
        browser.click("[name=variant][value$=dcqcn]");
        browser.answer("Switch");
        browser.awaitText("#fabric-variant", "<b>dcqcn");
        awaitDrawn(".lane", "s → reader, .*◆ [\\d.,]+/s");

        fabric.choose("lossy");
        awaitDrawn(".lane", "s → reader, .*× [\\d.,]+/s");
    }

    @Test
    void aSettingIsRefusedChangedAndUnset() throws IOException {
        showFabric(SCENARIO);
        browser.press("#fabric", "Change a setting…");
        browser.type("[name=value]", "plenty\n");
        browser.awaitText("dialog .error", "switch.pfc.xoff=plenty");
        browser.type("[name=value]", "256KiB");
        browser.answer("Apply");
        browser.press("#fabric-settings", "Change…");
        browser.type("[name=value]", "128KiB");
        browser.answer("Apply");
        assertThat(fabric.status().settings()).isEqualTo(Map.of("switch.pfc.xoff", "128KiB"));
        browser.press("#fabric-settings", "Unset…");
        browser.answer("Unset");
        assertThat(fabric.status().settings()).isEmpty();

        browser.press("#fabric", "Change a setting…");
        browser.choose("[name=usual]", "Another key");
        browser.type("[name=key]", "links.disk -- s.rate");
        browser.type("[name=value]", "25G");
        browser.answer("Apply");
        browser.awaitText("#fabric-links", "of 25 Gb/s");
    }

    @Test
    void aLinkGoesDownOnlyWhenConfirmedAndComesUp() throws IOException {
        showFabric(SCENARIO);
        browser.firstClick("#fabric-links", "Take down…");
        browser.secondClick(browser.spotOf("dialog", "Take down"));
        assertThat(fabric.status().links()).allMatch(FabricStatus.Link::up);
        browser.answer("Take down");
        awaitDrawn(".lane.down", "s → reader, down.*");
        awaitDrawn(".lane.down", "reader → s, down.*");

        browser.press("#fabric-links", "Bring up");
        eventually(() -> assertThat(drawn(".lane.down")).isEmpty());
        assertThat(fabric.status().links()).allMatch(FabricStatus.Link::up);
    }

    @Test
    void aWorkloadThatHasGivenUpSaysSo() throws IOException {
        // With one target nothing queues, so only the outage can outlast so short a timeout.
        showFabric(SCENARIO.replace("target: t1..2}", "target: t1}"));
        fabric.setUp("reader", "s", false);
        fabric.set("hosts.reader.ack-timeout", "100us");
        browser.awaitText("#fabric-workloads", "failed");
        browser.press("#fabric-links", "Bring up");
        browser.awaitText("#fabric-workloads", "running");
        eventually(
                () -> assertThat(fabric.status().workloads().getFirst().bytes()).isGreaterThan(1 << 20));
    }

    @Test
    void aStormStartsAndEnds() throws IOException {
        showFabric(SCENARIO);
        browser.press("#fabric", "Start a storm…");
        browser.choose("[name=adapter]", "real");
        browser.answer("Start storm");
        awaitDrawn(".lane.paused", "s → real, ‖ 100%");
        assertThat(drawn(".node.storming > text")).containsExactly("real", "STORM");

        browser.press("#fabric-storms", "End storm");
        browser.awaitText("#fabric-storms", "No adapter");
        assertThat(fabric.status().nodes()).noneMatch(FabricStatus.Node::storming);
    }

    @Test
    void aNoticeSaysWhenTheModelFallsBehind() throws IOException {
        showFabric(SCENARIO.replace("10G", "800G").replace("time-scale: 500", "time-scale: 1"));
        browser.awaitText("#fabric-lag", "falls behind the clock", "time-scale from 1");
    }

    @Test
    void ofALargeFabricTheRealEndsAndTheBusiestPartAreDrawn() throws IOException {
        browser.setWindow(390, 800, "light");
        showFabric("""
            duration: 1ms
            switch: {pfc: on}
            hosts: [h1..60]
            targets: [t1..4]
            leaf-spine: {leaves: 8, spines: 4}
            workloads: {incast: {host: h45, target: t1..2}}
            live: {target: t4, hosts: {h20: any}, time-scale: 5000}
            """);
        browser.awaitText("#fabric-summary", "of 76 nodes");
        eventually(() -> assertThat(drawn(".node > title"))
                .contains("t4, a real target", "h20, a real host", "h45, a host", "t1, a target", "t2, a target")
                .hasSizeLessThanOrEqualTo(25));
        browser.type("#fabric-links [type=search]", "h59");
        eventually(() -> assertThat(browser.count("#fabric-links tbody tr")).isEqualTo(2));
    }

    @Test
    void ratesCoverOnlyTheNewRunOnceTheCountersStartAnew() throws IOException {
        show(USUAL);
        Object shares = browser.run("""
            const { fabricRates } = await import('./page/fabric-rates.js');
            const reading = (variant, modelNs, pausedNs) => ({
              variant, settings: {}, 'time-scale': 1, 'model-ns': modelNs, 'behind-ns': 0, workloads: [],
              links: [{ rate: 1, 'sent-bytes': 0, 'paused-ns': pausedNs, marks: 0, drops: 0 }],
            });
            return [reading('a', 200, 80), reading('a', 50, 10), reading('a', 200, 20), reading('b', 200, 80)]
              .map((after) => fabricRates(reading('a', 100, 50), after).links[0].paused);
            """);
        assertThat(shares).isEqualTo(List.of(0.3, 0.2, 0.1, 0.4));
    }

    private void showFabric(String scenario) throws IOException {
        Files.writeString(folder.resolve("fabric.yaml"), scenario);
        show(CONFIG);
        fabric = target.fabric().orElseThrow();
    }

    /** The titles of these parts of the drawing or, if they have none, their text. */
    private List<String> drawn(String selector) {
        String script = "return [...document.querySelectorAll(arguments[0])]"
                + ".map((part) => (part.querySelector('title') ?? part).textContent);";
        return ((List<?>) browser.run(script, "#fabric-drawing " + selector))
                .stream().map(String::valueOf).toList();
    }

    private void awaitDrawn(String selector, String pattern) {
        eventually(() -> assertThat(drawn(selector)).anyMatch(text -> text.matches(pattern)));
    }
}
