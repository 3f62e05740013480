package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.loop.Timer;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Sends a message again and again until it is answered or time runs out, since QP1 is unreliable. */
final class Repeater {
    private static final long INTERVAL_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Switchboard switchboard;
    private final Route route;
    private Timer timer = Timer.NONE;

    Repeater(Switchboard switchboard, Route route) {
        this.switchboard = switchboard;
        this.route = route;
    }

    /** Replaces whatever was being repeated. */
    void start(Mad mad, Duration limit, Runnable onSilence) {
        stop();
        send(mad, limit.toNanos(), onSilence);
    }

    void stop() {
        timer.cancel();
    }

    private void send(Mad mad, long leftNs, Runnable onSilence) {
        switchboard.send(route, mad);
        if (leftNs > INTERVAL_NS) {
            timer = switchboard.loop().schedule(INTERVAL_NS, () -> send(mad, leftNs - INTERVAL_NS, onSilence));
        } else {
            timer = switchboard.loop().scheduleTimeout(leftNs, onSilence);
        }
    }
}
