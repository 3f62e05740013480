package io.nvmeof.target.lab.scenario;

import io.nvmeof.rdma.fabric.topology.Ecn;
import io.nvmeof.rdma.fabric.topology.Pfc;
import io.nvmeof.rdma.fabric.topology.Qos;
import io.nvmeof.rdma.fabric.topology.SwitchSpec;
import io.nvmeof.target.document.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Reads the settings of a switch or a router. */
final class SwitchReader {
    private static final long MIN_BUFFER_BYTES = 16 << 10;
    private static final long MAX_BUFFER_BYTES = 128 << 20;
    private static final long DEFAULT_BUFFER_BYTES = 12 << 20;
    private static final double MIN_ALPHA = 1.0 / 128;
    private static final double MAX_ALPHA = 128;
    private static final int MAX_WEIGHT = 1000;
    private static final int DEFAULT_LOSSLESS_PRIORITIES = 1 << 3;
    private static final long DEFAULT_XOFF_BYTES = 128 << 10;
    private static final double DEFAULT_XON_SHARE = 0.75;
    private static final Duration MIN_WATCHDOG = Duration.ofNanos(10_000);
    private static final Duration MAX_WATCHDOG = Duration.ofMinutes(1);

    /** What the DCQCN paper chose for 40 Gb/s. */
    private static final Ecn DEFAULT_ECN = new Ecn(5_000, 200_000, 0.01);

    private SwitchReader() {}

    static SwitchSpec read(Layers settings, boolean router) {
        settings.allowKeys("buffer", "alpha", "trust", "dscp-map", "strict", "weights", "pfc", "ecn");
        return new SwitchSpec(
                router,
                bufferBytes(settings.get("buffer"), DEFAULT_BUFFER_BYTES),
                settings.get("alpha").or(node -> node.decimal(MIN_ALPHA, MAX_ALPHA), 1.0),
                qos(settings),
                pfc(settings.section("pfc")),
                ecn(settings.section("ecn")));
    }

    static long bufferBytes(Node buffer, long defaultBytes) {
        return buffer.or(node -> node.size(MIN_BUFFER_BYTES, MAX_BUFFER_BYTES), defaultBytes);
    }

    static Ecn ecn(Layers ecn) {
        ecn.allowKeys("kmin", "kmax", "pmax");
        long kminBytes = ecn.get("kmin").or(SwitchReader::threshold, DEFAULT_ECN.kminBytes());
        long kmaxBytes = ecn.get("kmax").or(SwitchReader::threshold, DEFAULT_ECN.kmaxBytes());
        if (kminBytes > kmaxBytes) {
            throw ecn.place().error("kmin, " + kminBytes + " bytes, is above kmax, " + kmaxBytes + "; raise kmax");
        }
        double pmax = ecn.get("pmax").or(Node::probability, DEFAULT_ECN.pmax());
        return ecn.isOn(false) ? new Ecn(kminBytes, kmaxBytes, pmax) : Ecn.OFF;
    }

    private static Pfc pfc(Layers settings) {
        settings.allowKeys("priorities", "xoff", "xon", "headroom", "quanta", "watchdog");
        long xoffBytes = settings.get("xoff").or(SwitchReader::threshold, DEFAULT_XOFF_BYTES);
        long xonBytes = settings.get("xon").or(SwitchReader::threshold, (long) (DEFAULT_XON_SHARE * xoffBytes));
        if (xonBytes > xoffBytes) {
            throw settings.get("xon").error("is above xoff, " + xoffBytes + " bytes; lower it");
        }
        Pfc pfc = new Pfc(
                settings.get("priorities").or(SwitchReader::priorities, DEFAULT_LOSSLESS_PRIORITIES),
                xoffBytes,
                xonBytes,
                settings.get("headroom").or(SwitchReader::threshold, Pfc.ENOUGH_HEADROOM),
                settings.get("quanta").or(node -> node.integer(1, Pfc.MAX_QUANTA), Pfc.MAX_QUANTA),
                settings.get("watchdog").or(node -> Units.ns(node, MIN_WATCHDOG, MAX_WATCHDOG), 0L));
        return settings.isOn(false) ? pfc : Pfc.OFF;
    }

    private static Qos qos(Layers settings) {
        List<String> trusts = List.of("dscp", "vlan");
        int strict = settings.get("strict").or(SwitchReader::priorities, Qos.DEFAULT.strictPriorities());
        return new Qos(
                settings.get("trust").or(node -> node.keyword(trusts), "dscp").equals("dscp"),
                table(settings.get("dscp-map"), Qos.DEFAULT.dscpPriorities(), 0, Qos.PRIORITIES - 1),
                strict,
                table(settings.get("weights"), Qos.DEFAULT.weights(), 1, MAX_WEIGHT));
    }

    /** A mapping that changes some places of a table of numbers. */
    private static List<Integer> table(Node changes, List<Integer> defaults, int least, int most) {
        List<String> places =
                IntStream.range(0, defaults.size()).mapToObj(Integer::toString).toList();
        List<Integer> table = new ArrayList<>(defaults);
        changes.map().forEach((place, value) -> {
            if (!places.contains(place)) {
                throw value.error("the key must be a number from 0 to " + places.getLast());
            }
            table.set(places.indexOf(place), value.integer(least, most));
        });
        return table;
    }

    private static int priorities(Node list) {
        return list.list().stream()
                .mapToInt(priority -> 1 << priority.integer(0, Qos.PRIORITIES - 1))
                .reduce(0, (mask, bit) -> mask | bit);
    }

    private static long threshold(Node node) {
        return node.size(0, MAX_BUFFER_BYTES);
    }
}
