package io.nvmeof.target.lab.capture;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.cm.ConnectionManager;
import io.nvmeof.rdma.cm.Handshake;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.rdma.link.cable.Packet;
import io.nvmeof.rdma.link.tap.PacketTap;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Deth;
import io.nvmeof.rdma.wire.Ethernet;
import io.nvmeof.rdma.wire.Opcode;
import io.nvmeof.target.spec.Printable;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Shows one RDMA link's packets to the capture, while one runs. Wireshark knows a queue pair's protocol only from its
 * handshake, so each capture begins with those of the connections that are older than it. Belongs to the link's loop.
 */
public final class LinkTap implements Supplier<@Nullable PacketTap>, PacketTap {
    private static final String REPLAYED = "repeated from before the capture, so that this connection can be decoded";

    // IEEE 802.3 annex 31D: an opcode, the priorities that the frame speaks of, and a time for each of the eight.
    private static final int PFC_OPCODE = 0x0101;
    private static final int PFC_PRIORITIES = 2;
    private static final int PFC_TIMES = 4;
    private static final int PFC_BYTES = PFC_TIMES + Ethernet.PRIORITIES * Short.BYTES;
    private static final PacketEntry.Place PFC_FRAMES = new PacketEntry.Place(0, Carrier.MAC_CONTROL);

    private final Frame pause = new Frame();
    private final LiveCapture capture;
    private final PacketEntry.Place place;
    private @Nullable ConnectionManager connections;
    private long introducedTo;

    LinkTap(LiveCapture capture, Carrier carrier) {
        this.capture = capture;
        place = new PacketEntry.Place(0, carrier);
    }

    /** Names the manager of the link's connections. */
    public void follow(ConnectionManager manager) {
        connections = manager;
    }

    /** Null while nothing is captured. */
    @Override
    public @Nullable PacketTap get() {
        return capture.active() == null ? null : this;
    }

    @Override
    public void onPfcFrame(Packet pfcFrame, String adapter) {
        Spool spool = capture.active();
        if (spool == null) {
            return;
        }
        Ethernet.putShort(pause.header(), 0, PFC_OPCODE);
        Ethernet.putShort(pause.header(), PFC_PRIORITIES, pfcFrame.pfcPriorities);
        int paused = pfcFrame.pfcPriorities & pfcFrame.pausedPriorities;
        for (int priority = 0; priority < Ethernet.PRIORITIES; priority++) {
            int quanta = Ethernet.includes(paused, priority) ? pfcFrame.quanta : 0;
            Ethernet.putShort(pause.header(), PFC_TIMES + priority * Short.BYTES, quanta);
        }
        pause.setHeaderLength(PFC_BYTES);
        String comment = (paused == 0 ? "the fabric resumes " : "the fabric pauses ") + Printable.of(adapter);
        PacketEntry.put(spool, PFC_FRAMES, pause, Direction.IN, spool.epochNs(), comment);
    }

    @Override
    public void onPacket(Frame frame, Direction direction, long nowNs, @Nullable String comment) {
        Spool spool = capture.active();
        if (spool == null) {
            return;
        }
        if (introducedTo != spool.id() && connections != null) {
            introducedTo = spool.id();
            for (Handshake handshake : connections.handshakes()) {
                replay(spool, Direction.IN, handshake.remote(), handshake.local(), handshake.request());
                replay(spool, Direction.OUT, handshake.local(), handshake.remote(), handshake.reply());
            }
        }
        PacketEntry.put(spool, place, frame, direction, spool.epochNs(), comment);
    }

    private void replay(Spool spool, Direction direction, Gid source, Gid destination, DirectBuffer message) {
        byte[] bytes = new byte[message.capacity()];
        message.getBytes(0, bytes);
        Frame frame = new Frame();
        Bth.put(frame.header(), Opcode.DATAGRAM_SEND, bytes.length, Bth.MANAGEMENT_QUEUE_PAIR, 0, false);
        Deth.putManagement(frame.header());
        frame.setHeaderLength(Opcode.DATAGRAM_SEND.headerLength());
        frame.setPayload(MemorySegment.ofArray(bytes), 0, bytes.length);
        frame.setAddresses(source, destination);
        PacketEntry.put(spool, place, frame, direction, spool.epochNs(), REPLAYED);
    }
}
