package io.nvmeof.target.lab.capture;

import static java.nio.ByteOrder.BIG_ENDIAN;

import io.nvmeof.rdma.Gid;
import io.nvmeof.rdma.link.Direction;
import io.nvmeof.rdma.link.Frame;
import io.nvmeof.target.protocol.tcp.StreamTap;
import java.net.InetSocketAddress;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts one connection's two streams into made-up TCP segments. A decoder cannot find a PDU from the middle of one, so
 * at the start of a capture, and after a loss, each stream is taken up where a PDU begins.
 */
final class TcpTap implements StreamTap {
    static final int MAX_SEGMENT_BYTES = 16 << 10;

    private static final PacketEntry.Place PLACE = new PacketEntry.Place(0, Carrier.TCP);

    private static final int SOURCE_PORT = 0;
    private static final int DESTINATION_PORT = 2;
    private static final int SEQUENCE = 4;
    private static final int ACKNOWLEDGMENT = 8;
    private static final int LENGTH_AND_FLAGS = 12;
    private static final int WINDOW = 14;
    private static final int OPTIONS = 20;
    private static final int WORDS_SHIFT = 12;

    private static final int FIN = 0x01;
    private static final int SYN = 0x02;
    private static final int PUSH = 0x08;
    private static final int ACK = 0x10;
    private static final short LARGEST_WINDOW = (short) 0xFFFF;

    /** A filler and the largest scale. Only data carries ACKs here, so a small window would look full. */
    private static final int WINDOW_SCALE_OPTION = 0x01_03_03_0E;

    private enum Progress {
        NOT_BEGUN,
        IN_STEP,
        AFTER_LOSS
    }

    /** One end, and the stream that it sends. */
    private static final class End {
        final Direction direction;
        final Gid address;
        final short port;
        int sequence;
        Progress progress = Progress.NOT_BEGUN;

        End(Direction direction, InetSocketAddress socket) {
            this.direction = direction;
            address = Gid.of(socket.getAddress());
            port = (short) socket.getPort();
        }
    }

    private final Frame frame = new Frame();
    private final LiveCapture capture;
    private final End target;
    private final End host;
    private long introducedTo;

    TcpTap(LiveCapture capture, InetSocketAddress local, InetSocketAddress remote) {
        this.capture = capture;
        target = new End(Direction.OUT, local);
        host = new End(Direction.IN, remote);
        frame.setFlow(StreamTap.flowOf(local, remote));
        Spool spool = capture.active();
        if (spool != null) {
            introduce(spool, null);
        }
    }

    @Override
    public boolean isOn() {
        return capture.active() != null;
    }

    @Override
    public void onReceived(long address, int bytes, boolean startsPdu) {
        transfer(host, address, bytes, startsPdu);
    }

    @Override
    public void onSent(long address, int bytes, boolean startsPdu) {
        transfer(target, address, bytes, startsPdu);
    }

    @Override
    public void onEndOfInput() {
        finish(host);
    }

    @Override
    public void onClosed() {
        finish(target);
    }

    private void transfer(End from, long address, int bytes, boolean startsPdu) {
        Spool spool = introduced();
        if (startsPdu) {
            from.progress = Progress.IN_STEP;
        }
        if (spool == null || from.progress == Progress.NOT_BEGUN) {
            return;
        }
        for (int done = 0; done < bytes; done += MAX_SEGMENT_BYTES) {
            int length = Math.min(bytes - done, MAX_SEGMENT_BYTES);
            frame.setPayload(PacketEntry.ALL_MEMORY, address + done, length);
            // It may be an image's own pages.
            frame.markPayloadUnstable();
            if (from.progress == Progress.AFTER_LOSS) {
                spool.countLoss();
            } else if (!put(spool, from, PUSH | ACK, null)) {
                from.progress = Progress.AFTER_LOSS;
            }
            from.sequence += length;
        }
    }

    private void finish(End from) {
        Spool spool = introduced();
        if (spool != null) {
            signal(spool, from, FIN | ACK, null);
        }
    }

    private @Nullable Spool introduced() {
        Spool spool = capture.active();
        if (spool != null && introducedTo != spool.id()) {
            introduce(spool, "this connection is older than the capture");
        }
        return spool;
    }

    private void introduce(Spool spool, @Nullable String comment) {
        introducedTo = spool.id();
        host.progress = Progress.NOT_BEGUN;
        target.progress = Progress.NOT_BEGUN;
        // New numbers tell a decoder that ports which it has seen before are another connection now.
        host.sequence = (int) spool.epochNs();
        target.sequence = ~host.sequence;
        signal(spool, host, SYN, comment);
        signal(spool, target, SYN | ACK, null);
    }

    private void signal(Spool spool, End from, int flags, @Nullable String comment) {
        frame.clearPayload();
        put(spool, from, flags, comment);
        from.sequence++;
    }

    private boolean put(Spool spool, End from, int flags, @Nullable String comment) {
        End to = from.direction == Direction.IN ? target : host;
        int length = (flags & SYN) == 0 ? OPTIONS : OPTIONS + Integer.BYTES;
        UnsafeBuffer header = frame.header();
        header.putShort(SOURCE_PORT, from.port, BIG_ENDIAN);
        header.putShort(DESTINATION_PORT, to.port, BIG_ENDIAN);
        header.putInt(SEQUENCE, from.sequence, BIG_ENDIAN);
        header.putInt(ACKNOWLEDGMENT, (flags & ACK) == 0 ? 0 : to.sequence, BIG_ENDIAN);
        header.putShort(LENGTH_AND_FLAGS, (short) ((length / Integer.BYTES) << WORDS_SHIFT | flags), BIG_ENDIAN);
        header.putShort(WINDOW, LARGEST_WINDOW, BIG_ENDIAN);
        header.putInt(OPTIONS, WINDOW_SCALE_OPTION, BIG_ENDIAN);
        frame.setHeaderLength(length);
        frame.setAddresses(from.address, to.address);
        return PacketEntry.put(spool, PLACE, frame, from.direction, spool.epochNs(), comment);
    }
}
