package io.nvmeof.target.host;

import io.netty.buffer.ByteBuf;
import io.nvmeof.target.protocol.tcp.PduException;
import io.nvmeof.target.protocol.tcp.PduReader;
import io.nvmeof.target.protocol.tcp.PduWriter;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Status;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** The host's half of NVMe/TCP for one queue. It believes nothing that the target says until it has checked it. */
final class TcpProtocol implements PduReader.Handler {
    /** More data than this fills a segment on any path. */
    private static final int LONG_TRANSFER_BYTES = 1460;

    private final QueueLink.Spec spec;
    private final QueueLink.Listener listener;
    private final PduWriter writer;
    private final PduReader reader = new PduReader(this);
    private final int digests;
    private final UnsafeBuffer incoming = new UnsafeBuffer(new byte[0]);
    private final UnsafeBuffer outgoing = new UnsafeBuffer(new byte[0]);
    private final Cqe response = Cqe.allocate();

    /** For each slot: how much of the command's data has been sent or received, and whether any was damaged. */
    private final int[] transferredBytes;

    private final boolean[] damaged;
    private int maxDataPduBytes;
    private long outstandingBytes;
    private boolean carriedLongTransfer;

    TcpProtocol(QueueLink.Spec spec, QueueLink.Listener listener, PduWriter writer) {
        this.spec = spec;
        this.listener = listener;
        this.writer = writer;
        digests = (spec.options().headerDigest ? TcpPdu.FLAG_HEADER_DIGEST : 0)
                | (spec.options().dataDigest ? TcpPdu.FLAG_DATA_DIGEST : 0);
        transferredBytes = new int[spec.depth()];
        damaged = new boolean[spec.depth()];
    }

    /** Asks for version 0, no padding and one R2T at a time, all of which are zeroes. */
    void start() {
        writer.begin(TcpPdu.TYPE_IC_REQUEST, 0).putByte(TcpPdu.IC_DIGESTS, (byte) digests);
        writer.finish();
    }

    boolean isOpen() {
        return maxDataPduBytes > 0;
    }

    long outstandingBytes() {
        return outstandingBytes;
    }

    boolean isFirstLongTransfer(Command command) {
        return !carriedLongTransfer && command.length() > LONG_TRANSFER_BYTES;
    }

    void stop() {
        reader.stop();
    }

    void send(int slot, Command command) {
        Sqe sqe = command.sqe();
        int length = command.length();
        int limit = spec.queueId() == 0 || sqe.isFabrics() ? TcpPdu.ADMIN_IN_CAPSULE_BYTES : spec.inCapsuleBytes();
        boolean inCapsule = command.goesInCapsule(length <= limit);
        transferredBytes[slot] = inCapsule ? length : 0;
        damaged[slot] = false;
        outstandingBytes += length;
        sqe.sgl(inCapsule ? SglType.IN_CAPSULE : SglType.TRANSPORT, 0, length);
        command.copyEntryTo(writer.begin(TcpPdu.TYPE_COMMAND, 0), TcpPdu.CAPSULE_ENTRY);
        if (inCapsule) {
            outgoing.wrap(command.data().address(), length);
            writer.finish(outgoing, 0, length);
        } else {
            writer.finish();
        }
    }

    void receive(ByteBuf input) {
        try {
            reader.feed(input);
        } catch (PduException e) {
            writer.terminate(TcpPdu.TYPE_H2C_TERMINATE, e, reader.faultyHeader());
            listener.onLost((isOpen() ? "the target sent " : "it does not speak NVMe/TCP: it sent ") + e.getMessage());
        }
    }

    @Override
    public MutableDirectBuffer onData(DirectBuffer header, int dataBytes) throws PduException {
        if (header.getByte(TcpPdu.TYPE) != TcpPdu.TYPE_C2H_DATA) {
            throw PduException.invalidField(TcpPdu.TYPE, "a PDU that only a host may send");
        }
        Command command = transferCommand(header);
        if (!command.sqe().returnsData()) {
            throw PduException.outOfSequence("data for " + command + ", which returns none");
        }
        if (header.getInt(TcpPdu.TRANSFER_LENGTH) != dataBytes) {
            throw PduException.invalidField(TcpPdu.TRANSFER_LENGTH, "a data PDU whose two lengths disagree");
        }
        incoming.wrap(command.data().address() + advance(command, header, "data"), dataBytes);
        return incoming;
    }

    @Override
    public void onPdu(DirectBuffer header, int dataBytes, boolean intact) throws PduException {
        int type = header.getByte(TcpPdu.TYPE);
        if (isOpen() == (type == TcpPdu.TYPE_IC_RESPONSE)) {
            throw PduException.outOfSequence("a PDU of type " + type + " out of turn");
        }
        switch (type) {
            case TcpPdu.TYPE_IC_RESPONSE -> onConnectionResponse(header);
            case TcpPdu.TYPE_RESPONSE -> onResponse(header);
            case TcpPdu.TYPE_C2H_DATA -> onDataEnd(header, dataBytes, intact);
            case TcpPdu.TYPE_R2T -> onReadyToTransfer(header);
            default -> throw PduException.invalidField(TcpPdu.TYPE, "a PDU that only a host may send");
        }
    }

    @Override
    public void onTermination(String reason) {
        listener.onLost("the target ended it with " + reason);
    }

    private void onConnectionResponse(DirectBuffer header) throws PduException {
        int alignment = Fields.getU8(header, TcpPdu.IC_DATA_ALIGNMENT);
        long maxDataBytes = Fields.getU32(header, TcpPdu.IC_MAX_H2C_DATA);
        if (header.getShort(TcpPdu.IC_VERSION) != 0) {
            throw new PduException(TcpPdu.UNSUPPORTED_PARAMETER, TcpPdu.IC_VERSION, "an unknown protocol version");
        }
        if (alignment > TcpPdu.MAX_DATA_ALIGNMENT) {
            throw PduException.invalidField(TcpPdu.IC_DATA_ALIGNMENT, "a data alignment of " + alignment);
        }
        if (maxDataBytes < TcpPdu.MIN_MAX_H2C_DATA_BYTES || maxDataBytes % Integer.BYTES != 0) {
            throw PduException.invalidField(TcpPdu.IC_MAX_H2C_DATA, "a limit of " + maxDataBytes + " bytes of data");
        }
        if (Fields.getU8(header, TcpPdu.IC_DIGESTS) != digests) {
            listener.onLost("the target does not agree to the digests that were asked for");
            return;
        }
        maxDataPduBytes = (int) Math.min(maxDataBytes, Sqe.MAX_KEYED_LENGTH + 1);
        reader.expectDigests(digests);
        writer.configure(digests, alignment);
        listener.onOpen();
    }

    private void onResponse(DirectBuffer header) throws PduException {
        response.buffer().putBytes(0, header, TcpPdu.CAPSULE_ENTRY, Cqe.BYTES);
        Command command = listener.find(response.commandId());
        if (command == null) {
            throw PduException.invalidField(
                    TcpPdu.CAPSULE_ENTRY,
                    "a response to command " + response.commandId() + ", which is not outstanding");
        }
        command.setResponse(response);
        complete(command);
    }

    private void onDataEnd(DirectBuffer header, int dataBytes, boolean intact) throws PduException {
        int flags = header.getByte(TcpPdu.FLAGS);
        if (dataBytes == 0) {
            throw PduException.invalidField(TcpPdu.TOTAL_LENGTH, "a data PDU with no data");
        }
        Command command = transferCommand(header);
        damaged[QueueConnection.slotOf(command.commandId)] |= !intact;
        if ((flags & TcpPdu.FLAG_SUCCESS) != 0) {
            if ((flags & TcpPdu.FLAG_LAST) == 0) {
                throw PduException.invalidField(TcpPdu.FLAGS, "success with data that is not the last");
            }
            command.setOutcome(Status.SUCCESS, 0, 0);
            complete(command);
        }
    }

    private void onReadyToTransfer(DirectBuffer header) throws PduException {
        Command command = transferCommand(header);
        if (!command.sqe().sendsData()) {
            throw PduException.outOfSequence("an R2T for " + command + ", which sends no data");
        }
        int offset = advance(command, header, "an R2T");
        int end = offset + header.getInt(TcpPdu.TRANSFER_LENGTH);
        outgoing.wrap(command.data().address(), command.length());
        while (offset < end) {
            int length = Math.min(end - offset, maxDataPduBytes);
            MutableDirectBuffer data =
                    writer.begin(TcpPdu.TYPE_H2C_DATA, offset + length == end ? TcpPdu.FLAG_LAST : 0);
            data.putShort(TcpPdu.TRANSFER_COMMAND_ID, (short) command.commandId);
            data.putShort(TcpPdu.TRANSFER_TAG, header.getShort(TcpPdu.TRANSFER_TAG));
            data.putInt(TcpPdu.TRANSFER_OFFSET, offset);
            data.putInt(TcpPdu.TRANSFER_LENGTH, length);
            writer.finish(outgoing, offset, length);
            offset += length;
        }
    }

    private Command transferCommand(DirectBuffer header) throws PduException {
        int commandId = Fields.getU16(header, TcpPdu.TRANSFER_COMMAND_ID);
        Command command = listener.find(commandId);
        if (command == null) {
            throw PduException.invalidField(
                    TcpPdu.TRANSFER_COMMAND_ID, "a transfer for command " + commandId + ", which is not outstanding");
        }
        return command;
    }

    /** Checks that a transfer is the next part of the command's data, counts it, and returns its offset. */
    private int advance(Command command, DirectBuffer header, String what) throws PduException {
        int slot = QueueConnection.slotOf(command.commandId);
        long offset = Fields.getU32(header, TcpPdu.TRANSFER_OFFSET);
        long length = Fields.getU32(header, TcpPdu.TRANSFER_LENGTH);
        if (offset != transferredBytes[slot] || length == 0 || offset + length > command.length()) {
            throw new PduException(
                    TcpPdu.DATA_OUT_OF_RANGE,
                    0,
                    what + " of " + length + " bytes at offset " + offset + " for " + command + ", which has moved "
                            + transferredBytes[slot] + " of " + command.length());
        }
        transferredBytes[slot] += (int) length;
        return (int) offset;
    }

    private void complete(Command command) throws PduException {
        int slot = QueueConnection.slotOf(command.commandId);
        if (command.succeeded()) {
            if (command.expectsAllData() && transferredBytes[slot] != command.length()) {
                throw PduException.outOfSequence("success for " + command + " after " + transferredBytes[slot] + " of "
                        + command.length() + " bytes");
            }
            if (damaged[slot]) {
                command.setFailure(Status.TRANSIENT_TRANSPORT_ERROR, command + ": its data had a wrong digest");
            }
        }
        carriedLongTransfer |= transferredBytes[slot] > LONG_TRANSFER_BYTES;
        outstandingBytes -= command.length();
        listener.onComplete(command);
    }
}
