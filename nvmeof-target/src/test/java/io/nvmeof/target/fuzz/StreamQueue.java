package io.nvmeof.target.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.protocol.tcp.PduException;
import io.nvmeof.target.protocol.tcp.PduReader;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.transport.tcp.VirtualSocket;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** A {@link HostQueue} on a TCP stream. It damages a PDU before it computes the digests, and sometimes after. */
final class StreamQueue extends HostQueue implements PduReader.Handler {
    /** What is left of an R2T. */
    private record Asked(int commandId, int tag, int offset, int end) {}

    private final PduReader reader = new PduReader(this);
    private final ArrayDeque<Asked> asked = new ArrayDeque<>();
    private final VirtualSocket socket;
    private int digests;
    private boolean withholdsData;

    StreamQueue(Rig rig, int id, int entries, Input input) {
        super(id, entries);
        socket = rig.connectOverTcp(this::onBytes);
        UnsafeBuffer request = header(TcpPdu.TYPE_IC_REQUEST);
        int wanted = input.below(4);
        request.putByte(TcpPdu.IC_DIGESTS, (byte) wanted);
        request.putByte(TcpPdu.IC_DATA_ALIGNMENT, (byte) input.below(TcpPdu.MAX_DATA_ALIGNMENT + 1));
        sendPdu(request, MemorySegment.NULL, input);
        digests = wanted;
    }

    @Override
    MemorySegment offer(Capsule capsule, Input input) {
        capsule.sqe().sgl(SglType.TRANSPORT, 0, capsule.dataBytes());
        return capsule.data();
    }

    @Override
    void transmit(Sent command, Input input) {
        UnsafeBuffer header = header(TcpPdu.TYPE_COMMAND);
        command.sqe.copyTo(header, TcpPdu.CAPSULE_ENTRY);
        sendPdu(header, command.data.asSlice(0, command.capsuleDataBytes), input);
    }

    @Override
    void misbehave(Input input) {
        switch (input.below(8)) {
            case 0 -> withholdsData = true;
            case 1 -> socket.setRoomBytes(input.oneOf(0, 1, 30, 600, 5000));
            case 2 -> catchUp();
            case 3 -> {
                isInStep = false;
                int type = input.below(TcpPdu.TYPE_R2T - 1);
                sendPdu(header(type), MemorySegment.ofArray(new byte[input.oneOf(0, 1, 512, 8193)]), input);
            }
            default -> {
                withholdsData = true;
                if (!asked.isEmpty()) {
                    sendData(input.oneIn(2) ? asked.removeLast() : asked.removeFirst(), input);
                }
            }
        }
    }

    @Override
    void catchUp() {
        withholdsData = false;
        socket.setRoomBytes(Long.MAX_VALUE);
        while (!asked.isEmpty()) {
            sendData(asked.remove(), Input.WELL_BEHAVED);
        }
    }

    @Override
    boolean isOpen() {
        return socket.isOpen();
    }

    @Override
    void close() {
        socket.hangUp();
    }

    @Override
    public MutableDirectBuffer onData(DirectBuffer header, int dataBytes) {
        return new UnsafeBuffer(new byte[dataBytes]);
    }

    @Override
    public void onPdu(DirectBuffer header, int dataBytes, boolean intact) {
        assertThat(intact).as("the target's data digest").isTrue();
        int type = header.getByte(TcpPdu.TYPE);
        if (type == TcpPdu.TYPE_IC_RESPONSE) {
            reader.expectDigests(header.getByte(TcpPdu.IC_DIGESTS));
        } else if (type == TcpPdu.TYPE_RESPONSE) {
            byte[] entry = new byte[Cqe.BYTES];
            header.getBytes(TcpPdu.CAPSULE_ENTRY, entry);
            onCompletion(new Cqe().wrap(new UnsafeBuffer(entry), 0));
        } else {
            onTransfer(header, type == TcpPdu.TYPE_R2T);
        }
    }

    @Override
    public void onTermination(String reason) {
        assertThat(socket.isOpen()).isFalse();
    }

    private void onBytes(ByteBuffer bytes) {
        Secret.checkAbsent(MemorySegment.ofBuffer(bytes), "the stream");
        try {
            reader.feed(bytes);
        } catch (PduException error) {
            throw new AssertionError("the target sent " + error.getMessage(), error);
        }
    }

    private void onTransfer(DirectBuffer header, boolean asksForData) {
        int commandId = Fields.getU16(header, TcpPdu.TRANSFER_COMMAND_ID);
        int length = header.getInt(TcpPdu.TRANSFER_LENGTH);
        assertThat(length).isBetween(1, Limits.MAX_TRANSFER_BYTES);
        if (isInStep) {
            Sqe sqe = sent.get(commandId).sqe;
            assertThat(asksForData ? sqe.sendsData() : sqe.returnsData()).isTrue();
            assertThat((long) length).as("a transfer's length").isLessThanOrEqualTo(sqe.sglLength());
        }
        if (asksForData) {
            asked.add(new Asked(commandId, Fields.getU16(header, TcpPdu.TRANSFER_TAG), 0, length));
            if (!withholdsData) {
                sendData(asked.removeLast(), Input.WELL_BEHAVED);
            }
        } else if ((header.getByte(TcpPdu.FLAGS) & TcpPdu.FLAG_SUCCESS) != 0) {
            onCompletion(Cqe.allocate().commandId(commandId));
        }
    }

    private void sendData(Asked part, Input input) {
        int length = Math.min(part.end - part.offset, input.oneOf(Integer.MAX_VALUE, 1, 100, 512, 4096));
        UnsafeBuffer header = header(TcpPdu.TYPE_H2C_DATA);
        header.putShort(TcpPdu.TRANSFER_COMMAND_ID, (short) part.commandId);
        header.putShort(TcpPdu.TRANSFER_TAG, (short) part.tag);
        header.putInt(TcpPdu.TRANSFER_OFFSET, part.offset);
        header.putInt(TcpPdu.TRANSFER_LENGTH, length);
        MemorySegment source = isInStep ? sent.get(part.commandId).data : MemorySegment.NULL;
        boolean hasData = part.end <= source.byteSize();
        sendPdu(header, hasData ? source.asSlice(part.offset, length) : MemorySegment.ofArray(new byte[length]), input);
        if (part.offset + length < part.end) {
            asked.addFirst(new Asked(part.commandId, part.tag, part.offset + length, part.end));
        }
    }

    private static UnsafeBuffer header(int type) {
        UnsafeBuffer header = new UnsafeBuffer(new byte[TcpPdu.headerBytes(type)]);
        header.putByte(TcpPdu.TYPE, (byte) type);
        header.putByte(TcpPdu.HEADER_LENGTH, (byte) header.capacity());
        return header;
    }

    private void sendPdu(UnsafeBuffer header, MemorySegment data, Input input) {
        byte[] payload = data.byteSize() == 0 ? new byte[0] : data.toArray(ValueLayout.JAVA_BYTE);
        int used = payload.length > 0 ? digests : digests & TcpPdu.FLAG_HEADER_DIGEST;
        int headerEnd = header.capacity() + ((used & TcpPdu.FLAG_HEADER_DIGEST) != 0 ? TcpPdu.DIGEST_BYTES : 0);
        int dataOffset = payload.length > 0 ? headerEnd + input.oneOf(0, 0, 4, 100) : 0;
        int dataEnd = Math.max(headerEnd, dataOffset + payload.length);
        byte[] bytes = new byte[dataEnd + ((used & TcpPdu.FLAG_DATA_DIGEST) != 0 ? TcpPdu.DIGEST_BYTES : 0)];
        header.putByte(TcpPdu.FLAGS, (byte) used);
        header.putByte(TcpPdu.DATA_OFFSET, (byte) dataOffset);
        header.putInt(TcpPdu.TOTAL_LENGTH, bytes.length);
        if (input.oneIn(16)) {
            isInStep = false;
            input.damage(header, Math.min(header.capacity(), TcpPdu.TRANSFER_HEADER_BYTES), ByteOrder.LITTLE_ENDIAN);
        }
        UnsafeBuffer pdu = new UnsafeBuffer(bytes);
        pdu.putBytes(0, header.byteArray());
        pdu.putBytes(dataOffset, payload);
        if (headerEnd > header.capacity()) {
            pdu.putInt(header.capacity(), digestOf(header.byteArray()) + (input.oneIn(64) ? 1 : 0));
        }
        if (bytes.length > dataEnd) {
            pdu.putInt(dataEnd, digestOf(payload) + (input.oneIn(8) ? 1 : 0));
        }
        int cut = input.oneIn(4) ? input.below(Math.min(bytes.length, Short.MAX_VALUE)) : 0;
        if (cut > 0) {
            socket.send(Arrays.copyOf(bytes, cut));
        }
        if (cut > 0 && input.oneIn(8)) {
            isInStep = false;
        } else {
            socket.send(Arrays.copyOfRange(bytes, cut, bytes.length));
        }
    }

    private static int digestOf(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return (int) crc.getValue();
    }
}
