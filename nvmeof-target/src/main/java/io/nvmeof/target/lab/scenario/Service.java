package io.nvmeof.target.lab.scenario;

import io.nvmeof.target.document.Node;
import io.nvmeof.target.lab.report.Figures;
import java.time.Duration;
import java.util.List;

/**
 * The time that a target and its disk take. A command passes the target, then the disk's queue, then its latency.
 *
 * @param commandNs the target works on one command at a time, for this long
 * @param diskNsPerCommand a command occupies the disk for this long, or for the time of its bytes if that is more
 */
record Service(long commandNs, double diskNsPerCommand, double diskNsPerByte, long readLatencyNs, long writeLatencyNs) {
    static final List<String> KEYS = List.of("command-time", "disk");

    private static final Duration MAX_TIME = Duration.ofSeconds(1);
    private static final int MAX_IOPS = 1_000_000_000;

    static Service read(Layers target) {
        Layers written = target.section("disk").allowKeys("read-latency", "write-latency", "rate", "iops");
        Layers disk = written.isOn(false) ? written : Layers.of(written.place().blank());
        return new Service(
                ns(target.get("command-time")),
                disk.get("iops").or(node -> Figures.GIGA / node.integer(1, MAX_IOPS), 0.0),
                disk.get("rate").or(node -> Byte.SIZE * Figures.GIGA / Units.rate(node), 0.0),
                ns(disk.get("read-latency")),
                ns(disk.get("write-latency")));
    }

    /** The least time from one command of this size to the next. */
    double spacingNs(int bytes) {
        return Math.max((double) commandNs, Math.max(diskNsPerCommand, diskNsPerByte * bytes));
    }

    private static long ns(Node time) {
        return time.or(node -> Units.ns(node, Duration.ZERO, MAX_TIME), 0L);
    }
}
