package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.link.udp.Loopback;
import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlotsPageTest extends PageCase {
    private static final String ABOVE_ZERO = "(?s).*[1-9].*";
    private static final int PLOTS = 4;

    /**
     * A sum over the pixels of one plot's lines, which unlike its axes have strong colours. Zero if there is no line.
     */
    private static final String SHAPE_OF_LINES = """
        const canvas = document.querySelectorAll('.plot canvas')[arguments[0]];
        const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        let shape = 0;
        for (let at = 0; at < data.length; at += 4) {
          if (data[at + 3] > 200 && Math.abs(data[at] - data[at + 2]) > 80) {
            shape += at;
          }
        }
        return shape;
        """;

    @Test
    void underLoadTheyMoveShowAFaultAndTellTheTimeUnderThePointer() throws IOException {
        show(USUAL.replace(
                "tcp://127.0.0.1:0", "rdma://" + Loopback.randomAddress().getHostAddress()));
        Namespace disk = connect(ALICE).namespace(1);
        MemorySegment data = Arena.ofAuto().allocate(4096);
        eventually(() -> assertThat(browser.text("#now-reads")).isEqualTo("0"));
        List<Object> idleShapes = IntStream.range(0, PLOTS)
                .mapToObj(plot -> browser.run(SHAPE_OF_LINES, plot))
                .toList();

        // A gentle load, which leaves the browser a processor.
        try (ScheduledExecutorService load = Executors.newSingleThreadScheduledExecutor()) {
            var _ = load.scheduleWithFixedDelay(() -> writeAndRead(disk, data), 0, 5, TimeUnit.MILLISECONDS);
            browser.press("#faults", "Add fault…");
            browser.choose("[name=action]", "drop-packet");
            browser.choose("[name=direction]", "out");
            browser.type("[name=probability]", "10%\n");
            for (String series : List.of("reads", "writes", "read-bytes", "written-bytes", "p99-ns", "retransmits")) {
                eventually(() -> assertThat(browser.text("#now-" + series)).matches(ABOVE_ZERO));
            }
            eventually(() -> assertThat(browser.text("#faults td:nth-child(4)")).matches(ABOVE_ZERO));
            eventually(() -> assertThat(browser.text("#disks td:nth-child(7)")).matches(ABOVE_ZERO));
            IntStream.range(0, PLOTS)
                    .forEach(plot -> eventually(
                            () -> assertThat(browser.run(SHAPE_OF_LINES, plot)).isNotIn(0L, idleShapes.get(plot))));
        }

        browser.pointAt(".plot .u-over", 0.98);
        eventually(() -> assertThat(browser.text(".plot time")).matches("\\d\\d:\\d\\d:\\d\\d"));
        browser.pointAt("h1", 0.5);
        eventually(() -> assertThat(browser.text(".plot time")).isEmpty());
    }

    @Test
    void theUnitsAreThoseOfPerf() throws IOException {
        show(USUAL);
        Object shown = browser.run("""
            const { latency, rate, throughput } = await import('./page/format.js');
            return [rate(123456), throughput(1.5 * 2 ** 20), throughput(1000 * 2 ** 20), latency(2500000)];
            """);
        assertThat(shown).isEqualTo(List.of("123,456", "1.5 MiB/s", "1000 MiB/s", "2,500 µs"));
    }

    private static void writeAndRead(Namespace disk, MemorySegment data) {
        try {
            disk.write(0, data);
            disk.read(0, data);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
