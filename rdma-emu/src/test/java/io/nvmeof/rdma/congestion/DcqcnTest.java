package io.nvmeof.rdma.congestion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;

class DcqcnTest {
    private static final long LINE = 40_000_000_000L;
    private static final long PAPER_TIMER_NS = 55_000;
    private static final long CONNECT_X_TIMER_NS = 300_000;

    @Test
    void thePaperHalvesThenRecoversFastThenAdds() {
        RateLimit limit = notified(Dcqcn.paper(LINE), 0, 0);
        assertThat(limit.bitsPerSecond(PAPER_TIMER_NS - 1)).isEqualTo(10e9);
        assertThat(limit.bitsPerSecond(PAPER_TIMER_NS)).isEqualTo(15e9);
        assertThat(limit.bitsPerSecond(5 * PAPER_TIMER_NS)).isEqualTo(19.6875e9);
        assertThat(limit.bitsPerSecond(6 * PAPER_TIMER_NS)).isEqualTo((19.6875e9 + 20.04e9) / 2);
    }

    @Test
    void thePaperGoesHyperOnlyWhenTheByteCounterAgrees() {
        RateLimit idle = notified(Dcqcn.paper(LINE), 0, 0);
        RateLimit busy = notified(Dcqcn.paper(LINE), 0, 0);
        busy.onSent(60_000_000, 0);
        assertThat(busy.bitsPerSecond(0)).isEqualTo((19.6875e9 + 20.04e9) / 2);
        assertThat(riseInRound(idle, 30, PAPER_TIMER_NS)).isCloseTo(40e6, withinPercentage(1));
        assertThat(riseInRound(busy, 30, PAPER_TIMER_NS)).isCloseTo(400e6, withinPercentage(1));
    }

    @Test
    void quietMakesTheNextCutSmaller() {
        RateLimit limit = notified(Dcqcn.paper(LINE), 0, 0);
        long laterNs = 256 * PAPER_TIMER_NS;
        double before = limit.bitsPerSecond(laterNs);
        limit.onNotification(laterNs);
        assertThat(1 - limit.bitsPerSecond(laterNs) / before).isCloseTo(0.5 / Math.E, withinPercentage(1));
    }

    @Test
    void connectXCutsOncePerReducePeriodAndKeepsItsTarget() {
        RateLimit limit = notified(Dcqcn.connectX(LINE), 0, 100, 200);
        assertThat(limit.bitsPerSecond(3_999)).isEqualTo(20e9);
        assertThat(limit.bitsPerSecond(4_000)).isEqualTo(10e9);
        assertThat(limit.bitsPerSecond(4_000 + CONNECT_X_TIMER_NS)).isEqualTo(25e9);
    }

    @Test
    void withoutALineRateItStartsFromTheSendingRateAndPassesIt() {
        RateLimit limit = Dcqcn.connectX(Dcqcn.UNKNOWN_LINE_RATE).newLimit(2e9, 0);
        limit.onNotification(0);
        assertThat(limit.bitsPerSecond(0)).isEqualTo(1e9);
        assertThat(limit.bitsPerSecond(CONNECT_X_TIMER_NS)).isEqualTo(1.5e9);
        assertThat(limit.bitsPerSecond(2 * CONNECT_X_TIMER_NS)).isEqualTo((1.5e9 + 2.005e9) / 2);
        assertThat(riseInRound(limit, 20, CONNECT_X_TIMER_NS)).isCloseTo(50e6, withinPercentage(1));
        assertThat(limit.bitsPerSecond(Long.MAX_VALUE / 2)).isEqualTo(RateLimit.LIFTED);
    }

    @Test
    void noCutGoesBelowTheMinimum() {
        assertThat(notified(Dcqcn.paper(LINE), new long[100]).bitsPerSecond(0)).isEqualTo(1e6);
    }

    @Test
    void aLineRateBelowTheMinimumIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Dcqcn.paper(40)).withMessageContaining("line rate");
    }

    private static RateLimit notified(Dcqcn settings, long... timesNs) {
        RateLimit limit = settings.newLimit(0, 0);
        for (long timeNs : timesNs) {
            limit.onNotification(timeNs);
        }
        return limit;
    }

    private static double riseInRound(RateLimit limit, int round, long periodNs) {
        double before = limit.bitsPerSecond((round - 1) * periodNs);
        return limit.bitsPerSecond(round * periodNs) - before;
    }
}
