package io.nvmeof.target.server.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.Cqe;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.SglType;
import io.nvmeof.target.spec.Sqe;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * A host on a plain socket. It frames PDUs by itself, so that it can get them wrong and checks the target's framing.
 */
final class RawHost implements AutoCloseable {
    static final int BOTH_DIGESTS = TcpPdu.FLAG_HEADER_DIGEST | TcpPdu.FLAG_DATA_DIGEST;
    static final byte[] NO_DATA = {};

    /** A PDU from the target, whose digests were right. */
    static final class Pdu {
        final UnsafeBuffer header;
        final byte[] data;

        Pdu(UnsafeBuffer header, byte[] data) {
            this.header = header;
            this.data = data;
        }

        int type() {
            return header.getByte(TcpPdu.TYPE);
        }

        Cqe completion() {
            assertThat(type()).isEqualTo(TcpPdu.TYPE_RESPONSE);
            return new Cqe().wrap(header, TcpPdu.CAPSULE_ENTRY);
        }
    }

    private static final int PATIENCE_MS = 20_000;

    private final Socket socket = new Socket();
    private final DataInputStream input;
    private int digests;

    RawHost(Endpoint endpoint) throws IOException {
        socket.setReceiveBufferSize(64 * 1024);
        socket.connect(new InetSocketAddress(endpoint.address(), endpoint.port()));
        socket.setSoTimeout(PATIENCE_MS);
        socket.setTcpNoDelay(true);
        input = new DataInputStream(socket.getInputStream());
    }

    static UnsafeBuffer header(int type) {
        UnsafeBuffer header = new UnsafeBuffer(new byte[TcpPdu.headerBytes(type)]);
        header.putByte(TcpPdu.TYPE, (byte) type);
        header.putByte(TcpPdu.HEADER_LENGTH, (byte) header.capacity());
        return header;
    }

    /** A read or write of 512-byte blocks in namespace 1, whose data is not in the capsule. */
    static Sqe io(int opcode, int commandId, long startLba, int bytes) {
        return Commands.ReadWrite.encode(Sqe.allocate(), opcode, 1, startLba, bytes / 512, 0)
                .commandId(commandId)
                .sgl(SglType.TRANSPORT, 0, bytes);
    }

    Pdu initialize(int digestFlags, int dataAlignment) throws IOException {
        UnsafeBuffer request = header(TcpPdu.TYPE_IC_REQUEST);
        request.putByte(TcpPdu.IC_DIGESTS, (byte) digestFlags);
        request.putByte(TcpPdu.IC_DATA_ALIGNMENT, (byte) dataAlignment);
        send(frame(request, NO_DATA));
        Pdu response = receive();
        digests = digestFlags;
        return response;
    }

    byte[] frame(UnsafeBuffer header, byte[] data) {
        int used = data.length > 0 ? digests : digests & TcpPdu.FLAG_HEADER_DIGEST;
        int dataOffset = header.capacity() + ((used & TcpPdu.FLAG_HEADER_DIGEST) != 0 ? TcpPdu.DIGEST_BYTES : 0);
        int dataEnd = dataOffset + data.length;
        byte[] bytes = new byte[dataEnd + ((used & TcpPdu.FLAG_DATA_DIGEST) != 0 ? TcpPdu.DIGEST_BYTES : 0)];
        UnsafeBuffer pdu = new UnsafeBuffer(bytes);
        pdu.putBytes(0, header, 0, header.capacity());
        pdu.putByte(TcpPdu.FLAGS, (byte) (header.getByte(TcpPdu.FLAGS) | used));
        pdu.putByte(TcpPdu.DATA_OFFSET, (byte) (data.length > 0 ? dataOffset : 0));
        pdu.putInt(TcpPdu.TOTAL_LENGTH, bytes.length);
        pdu.putBytes(dataOffset, data);
        if (dataOffset > header.capacity()) {
            pdu.putInt(header.capacity(), crc(bytes, header.capacity()));
        }
        if (bytes.length > dataEnd) {
            pdu.putInt(dataEnd, crc(data, data.length));
        }
        return bytes;
    }

    byte[] capsule(Sqe sqe, byte[] data) {
        UnsafeBuffer header = header(TcpPdu.TYPE_COMMAND);
        if (data.length > 0) {
            sqe.sgl(SglType.IN_CAPSULE, 0, data.length);
        }
        sqe.copyTo(header, TcpPdu.CAPSULE_ENTRY);
        return frame(header, data);
    }

    /** The H2CData that answers an R2T with these bytes. */
    byte[] data(Pdu readyToTransfer, int offset, byte[] data) {
        assertThat(readyToTransfer.type()).isEqualTo(TcpPdu.TYPE_R2T);
        UnsafeBuffer header = header(TcpPdu.TYPE_H2C_DATA);
        header.putShort(TcpPdu.TRANSFER_COMMAND_ID, readyToTransfer.header.getShort(TcpPdu.TRANSFER_COMMAND_ID));
        header.putShort(TcpPdu.TRANSFER_TAG, readyToTransfer.header.getShort(TcpPdu.TRANSFER_TAG));
        header.putInt(TcpPdu.TRANSFER_OFFSET, offset);
        header.putInt(TcpPdu.TRANSFER_LENGTH, data.length);
        return frame(header, data);
    }

    void send(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    /** Sends a command, and returns the first PDU that comes back. */
    Pdu ask(Sqe sqe, byte[] data) throws IOException {
        send(capsule(sqe, data));
        return receive();
    }

    Pdu receive() throws IOException {
        byte[] common = new byte[TcpPdu.COMMON_HEADER_BYTES];
        input.readFully(common);
        byte[] bytes = Arrays.copyOf(common, new UnsafeBuffer(common).getInt(TcpPdu.TOTAL_LENGTH));
        input.readFully(bytes, common.length, bytes.length - common.length);
        UnsafeBuffer pdu = new UnsafeBuffer(bytes);
        int headerLength = Fields.getU8(pdu, TcpPdu.HEADER_LENGTH);
        if (bytes[TcpPdu.TYPE] == TcpPdu.TYPE_C2H_TERMINATE) {
            return new Pdu(pdu, Arrays.copyOfRange(bytes, headerLength, bytes.length));
        }
        if ((digests & TcpPdu.FLAG_HEADER_DIGEST) != 0) {
            assertThat(pdu.getInt(headerLength)).isEqualTo(crc(bytes, headerLength));
        }
        int dataOffset = Fields.getU8(pdu, TcpPdu.DATA_OFFSET);
        if (dataOffset == 0) {
            return new Pdu(pdu, NO_DATA);
        }
        int dataEnd = bytes.length - ((digests & TcpPdu.FLAG_DATA_DIGEST) != 0 ? TcpPdu.DIGEST_BYTES : 0);
        byte[] data = Arrays.copyOfRange(bytes, dataOffset, dataEnd);
        if (dataEnd < bytes.length) {
            assertThat(pdu.getInt(dataEnd)).isEqualTo(crc(data, data.length));
        }
        return new Pdu(pdu, data);
    }

    /** Whether the stream ends here. Waits for that, or for a byte. */
    boolean isAtEnd() throws IOException {
        try {
            return input.read() < 0;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private static int crc(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
