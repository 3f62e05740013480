package io.nvmeof.rdma.link.raw;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.Counter;
import io.nvmeof.rdma.Counters;
import io.nvmeof.rdma.MacAddress;
import io.nvmeof.rdma.loop.Task;
import io.nvmeof.rdma.wire.Ethernet;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class FlowControlTest {
    private static final String HEADER = "0180c20000010200000000018808";
    private static final int PRIORITY_3 = 1 << 3;
    private static final String XOFF = padded("01010008000000000000ffff");
    private static final String XON = padded("01010008");

    private final Counters counters = new Counters();
    private final List<String> sent = new ArrayList<>();
    private final FlowControl flow =
            new FlowControl(MacAddress.parse("02:00:00:00:00:01"), 10_000, 8000, counters, this::record);

    @Test
    void stopsRenewsAndResumesWithHysteresis() {
        flow.onBacklog(1999, PRIORITY_3, 0);
        assertThat(sent).isEmpty();
        flow.onBacklog(2000, PRIORITY_3, 0);
        flow.onBacklog(1001, PRIORITY_3, 1_600_000);
        assertThat(sent).containsExactly(XOFF);
        flow.onBacklog(1001, PRIORITY_3, 1_700_000);
        flow.onBacklog(1000, PRIORITY_3, 1_700_000);
        flow.onBacklog(0, PRIORITY_3, 1_700_000);
        assertThat(sent).containsExactly(XOFF, XOFF, XON);
        assertThat(counters.get(Counter.PAUSE_FRAMES_SENT)).isEqualTo(3);
    }

    @Test
    void pausesEachNamedPriorityForItsQuanta() {
        assertThat(hear(padded("0101000a0fff000a0fff0064"), 0)).isEqualTo(512);
        assertThat(paused()).containsExactly(1, 3);
        assertThat(flow.expire(512)).isEqualTo(5120);
        assertThat(paused()).containsExactly(3);
        assertThat(flow.expire(5120)).isEqualTo(Task.NEVER);
        assertThat(paused()).isEmpty();
    }

    @Test
    void aPlainPauseStopsAllAndXonResumesOne() {
        hear(padded("0001ffff"), 0);
        hear(XON, 1);
        assertThat(paused()).containsExactly(0, 1, 2, 4, 5, 6, 7);
    }

    @Test
    void otherFramesAreCountedAndIgnored() {
        hear(padded("0002ffff"), 0);
        hear(HEADER + "010100ffffff", 0);
        assertThat(paused()).isEmpty();
        assertThat(counters).hasToString("drop_malformed=1 drop_unknown_opcode=1");
    }

    private long hear(String frame, long nowNs) {
        flow.onFrame(new UnsafeBuffer(HexFormat.of().parseHex(frame)), nowNs);
        return flow.expire(nowNs);
    }

    private IntStream paused() {
        return IntStream.range(0, Ethernet.PRIORITIES).filter(flow::isPaused);
    }

    private boolean record(DirectBuffer frame) {
        byte[] bytes = new byte[frame.capacity()];
        frame.getBytes(0, bytes);
        return sent.add(HexFormat.of().formatHex(bytes));
    }

    private static String padded(String body) {
        return (HEADER + body + "00".repeat(60)).substring(0, 120);
    }
}
