package io.nvmeof.target.protocol.tcp;

import io.nvmeof.target.spec.Fields;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What both ends do on one connection: read whatever comes, write once a turn, and check which PDUs may come when. A
 * subclass gives them their meaning. Loop thread only.
 */
public abstract class PduConnection implements PduReader.Handler {
    /** Which end this is. */
    protected enum Role {
        HOST("host", "the target", "ICResp", TcpPdu.TYPE_H2C_TERMINATE),
        TARGET("target", "it", "ICReq", TcpPdu.TYPE_C2H_TERMINATE);

        private final String noun;
        private final String peer;
        private final String peersFirstPdu;
        private final int terminationType;

        Role(String noun, String peer, String peersFirstPdu, int terminationType) {
            this.noun = noun;
            this.peer = peer;
            this.peersFirstPdu = peersFirstPdu;
            this.terminationType = terminationType;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(PduConnection.class);

    protected final PduWriter writer;

    @SuppressWarnings("this-escape") // The reader calls nothing until it is fed.
    private final PduReader reader = new PduReader(this);

    private final Role role;
    private final PduLoop shared;
    private final ByteStream stream;
    private final StreamTap tap;
    private boolean initialized;
    private boolean flushDue;
    private boolean unwritable;
    private boolean closed;

    protected PduConnection(Role role, PduLoop shared, ByteStream stream, PduWriter writer, StreamTap tap) {
        this.role = role;
        this.shared = shared;
        this.stream = stream;
        this.writer = writer;
        this.tap = tap;
    }

    /** Checks that a transfer's header names the part that follows those already moved, and returns its length. */
    public static int nextPart(DirectBuffer header, int movedBytes, int totalBytes) throws PduException {
        long offset = Fields.getU32(header, TcpPdu.TRANSFER_OFFSET);
        long length = Fields.getU32(header, TcpPdu.TRANSFER_LENGTH);
        if (offset != movedBytes || length == 0 || offset + length > totalBytes) {
            String what = header.getByte(TcpPdu.TYPE) == TcpPdu.TYPE_R2T ? "an R2T" : "data";
            throw new PduException(
                    TcpPdu.DATA_OUT_OF_RANGE,
                    0,
                    what + " of " + length + " bytes at offset " + offset + " for a command that has moved "
                            + movedBytes + " of " + totalBytes);
        }
        return (int) length;
    }

    public final void start() {
        stream.start(this::read, this::flushSoon);
    }

    @Override
    public final MutableDirectBuffer onData(DirectBuffer header, int dataBytes) throws PduException {
        int type = checkedType(header);
        if (type != TcpPdu.TYPE_COMMAND && header.getInt(TcpPdu.TRANSFER_LENGTH) != dataBytes) {
            throw PduException.invalidField(TcpPdu.TRANSFER_LENGTH, "a data PDU whose two lengths disagree");
        }
        return roomForData(type, header, dataBytes);
    }

    @Override
    public final void onPdu(DirectBuffer header, int dataBytes, boolean intact) throws PduException {
        int type = checkedType(header);
        if (!initialized) {
            initialize(header);
        } else if (dataBytes == 0 && (type == TcpPdu.TYPE_H2C_DATA || type == TcpPdu.TYPE_C2H_DATA)) {
            throw PduException.invalidField(TcpPdu.TOTAL_LENGTH, "a data PDU with no data");
        } else {
            receive(type, header, dataBytes, intact);
        }
    }

    /** Takes the peer's ICReq or ICResp, whose version and alignment are sound. Returns the digest flags to use. */
    protected abstract int agree(DirectBuffer header) throws PduException;

    /** The PDUs of commands may flow from now on. */
    protected void onInitialized() {}

    /** As {@link #onData}, for a PDU that the peer may send now. */
    protected abstract MutableDirectBuffer roomForData(int type, DirectBuffer header, int dataBytes)
            throws PduException;

    /** As {@link #onPdu}, for a PDU that the peer may send now, after its first. */
    protected abstract void receive(int type, DirectBuffer header, int dataBytes, boolean intact) throws PduException;

    /** Bytes have come, and are about to be parsed. */
    protected void onInput() {}

    /** What an earlier turn left behind is about to be written. The connection may be closed here. */
    protected void beforeLateWrite() {}

    /** The turn's write is over. The peer is keeping up if it took bytes, or was not behind before. */
    protected abstract void onWritten(boolean keepingUp);

    /** The connection is of no more use, and must be closed. Hanging up is the peer's right, and no fault. */
    protected abstract void onLost(String cause, boolean hungUp);

    /** The same for a fault of our own, after which the rest of the input is lost. An {@code Error} then goes on. */
    protected abstract void onBug(Throwable bug);

    protected final boolean isInitialized() {
        return initialized;
    }

    /** Whether the last write left something behind. */
    protected final boolean isUnwritable() {
        return unwritable;
    }

    /** Has the writer's PDUs written at the end of this turn. */
    protected final void flushSoon() {
        if (!flushDue) {
            flushDue = true;
            shared.withOutput.add(this);
        }
    }

    /** Writes what the stream takes at once, and closes it. From here on no PDU's data is touched. */
    protected final void closeStream() {
        closed = true;
        reader.stop();
        try {
            // A peer that is behind would not see a termination, and what waits for it may be out of date.
            if (!unwritable) {
                writer.writeTo(stream, tap);
            }
        } catch (IOException failure) {
            LOG.debug("the last PDUs of a connection were not sent", failure);
        }
        stream.close();
        tap.onClosed();
    }

    final void flush() {
        flushDue = false;
        if (unwritable && !closed) {
            beforeLateWrite();
        }
        if (closed) {
            return;
        }
        try {
            boolean keepingUp = writer.writeTo(stream, tap) > 0 || !unwritable;
            unwritable = !writer.isEmpty();
            stream.watchWritable(unwritable);
            onWritten(keepingUp);
        } catch (IOException failure) {
            lose(failure);
        }
    }

    private void read() {
        ByteBuffer input = shared.input.clear();
        try {
            int count = stream.read(input);
            if (count < 0) {
                tap.onEndOfInput();
                onLost(role.peer + " closed the connection", true);
            } else if (count > 0) {
                if (tap.isOn()) {
                    tap.onReceived(shared.inputAddress, count, reader.isBetweenPdus());
                }
                onInput();
                reader.feed(input.limit(count));
            }
        } catch (PduException error) {
            writer.terminate(role.terminationType, error, reader.faultyHeader());
            onLost((initialized ? role.peer : "it does not speak NVMe/TCP: it") + " sent " + error.getMessage(), false);
        } catch (IOException failure) {
            lose(failure);
        } catch (RuntimeException bug) {
            onBug(bug);
        } catch (Error bug) {
            reader.stop();
            onBug(bug);
            throw bug;
        }
    }

    /** Linux resets its connections even when it disconnects in good order. */
    private void lose(IOException failure) {
        int errno = Errno.of(failure);
        onLost(Errno.describe(failure), errno == Errno.ECONNRESET || errno == Errno.EPIPE);
    }

    /** The type of a PDU that the peer may send now: its ICReq or ICResp first, and never again. */
    private int checkedType(DirectBuffer header) throws PduException {
        int type = Fields.getU8(header, TcpPdu.TYPE);
        if (TcpPdu.isFromHost(type) == (role == Role.HOST)) {
            throw PduException.invalidField(TcpPdu.TYPE, "a PDU that only a " + role.noun + " may send");
        }
        if (initialized == (type == TcpPdu.TYPE_IC_REQUEST || type == TcpPdu.TYPE_IC_RESPONSE)) {
            throw PduException.outOfSequence(
                    (initialized ? "a second " : "another PDU before its ") + role.peersFirstPdu);
        }
        return type;
    }

    private void initialize(DirectBuffer header) throws PduException {
        int alignment = Fields.getU8(header, TcpPdu.IC_DATA_ALIGNMENT);
        if (header.getShort(TcpPdu.IC_VERSION) != 0) {
            throw new PduException(TcpPdu.UNSUPPORTED_PARAMETER, TcpPdu.IC_VERSION, "an unknown protocol version");
        }
        if (alignment > TcpPdu.MAX_DATA_ALIGNMENT) {
            throw PduException.invalidField(TcpPdu.IC_DATA_ALIGNMENT, "a data alignment of " + alignment);
        }
        int digests = agree(header);
        if (!closed) {
            initialized = true;
            reader.expectDigests(digests);
            writer.configure(digests, alignment);
            onInitialized();
        }
    }
}
