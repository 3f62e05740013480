package io.nvmeof.target.lab.capture;

import static java.util.Objects.requireNonNull;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.tap.PacketTap;
import io.nvmeof.target.capture.CaptureOptions;
import io.nvmeof.target.capture.CaptureStatus;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A capture in virtual time, which waits for its disk and so loses nothing. Its interfaces are in groups that run one
 * after another. Each group has an equal share of the limit, or the first would leave nothing for the others.
 */
public final class SimulationCapture implements AutoCloseable {
    /** More than the blocks that are no packets take, besides an interface's name. */
    private static final int BYTES_PER_INTERFACE = 64;

    private static final int FIXED_BYTES = 1024;
    private static final String LAST_PACKET = "this variant's share of the capture's size limit ends here";

    private final Map<String, Share> shares = new LinkedHashMap<>();
    private final List<String> interfaces = new ArrayList<>();
    private final Spool spool;
    private final Thread onSignal;

    /** Takes the names of each variant's nodes. */
    public SimulationCapture(Path file, CaptureOptions options, Map<String, List<String>> nodesByVariant)
            throws IOException {
        nodesByVariant.forEach((variant, nodes) -> nodes.forEach(node -> interfaces.add(nameOf(variant, node))));
        long headerBytes = interfaces.stream()
                .mapToLong(name -> BYTES_PER_INTERFACE + name.getBytes(StandardCharsets.UTF_8).length)
                .sum();
        long shareBytes = (options.limitBytes() - FIXED_BYTES - headerBytes) / nodesByVariant.size();
        nodesByVariant.keySet().forEach(variant -> shares.put(variant, new Share(shareBytes)));
        spool = Spool.start(
                FileKind.CAPTURE, file, options, into -> new PacketFormat(into, interfaces, options.snapBytes()));
        onSignal = new Thread(spool::stop, "nvmeof-stop");
        Runtime.getRuntime().addShutdownHook(onSignal);
    }

    /** The source of a node's tap, which gives null once the variant has had its share. */
    public Supplier<@Nullable PacketTap> tap(String variant, String node, Carrier carrier) {
        Share share = requireNonNull(shares.get(variant));
        PacketEntry.Place place = new PacketEntry.Place(interfaces.indexOf(nameOf(variant, node)), carrier);
        PacketTap tap = (frame, direction, nowNs, comment) -> {
            share.leftBytes -= blockBytes(frame.headerLength() + frame.payloadLength());
            int largest = blockBytes(Frame.MAX_HEADER_BYTES + PathMtu.MTU_4096.bytes());
            share.usedUp = share.leftBytes < largest + 2L * LAST_PACKET.length();
            spool.awaitRoom();
            PacketEntry.put(spool, place, frame, direction, nowNs, share.usedUp ? LAST_PACKET : comment);
        };
        return () -> share.usedUp || !spool.isOpen() ? null : tap;
    }

    /** The variants that had more packets than fitted. */
    public List<String> variantsCutShort() {
        return shares.entrySet().stream()
                .filter(entry -> entry.getValue().usedUp)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Completes the file. */
    public CaptureStatus finish() {
        return spool.stop();
    }

    /** Call it on the simulation's thread, the only one that fills the ring. */
    @Override
    public void close() {
        finish();
        spool.free();
        try {
            Runtime.getRuntime().removeShutdownHook(onSignal);
        } catch (IllegalStateException _) {
            // A signal has come, and the hook finds the file complete.
        }
    }

    private int blockBytes(int packetBytes) {
        int frameBytes = Math.min(
                packetBytes + WireImage.MAX_OVERHEAD_BYTES, spool.options().snapBytes());
        return frameBytes + Pcapng.MAX_PACKET_OVERHEAD_BYTES;
    }

    private static String nameOf(String variant, String node) {
        return variant + "/" + node;
    }

    private static final class Share {
        long leftBytes;
        boolean usedUp;

        Share(long bytes) {
            leftBytes = bytes;
        }
    }
}
