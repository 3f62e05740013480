package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.Commands;
import io.nvmeof.target.spec.DiscoveryEntry;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.FabricsType;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.Sqe;
import io.nvmeof.target.spec.Transport;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32C;
import org.agrona.concurrent.UnsafeBuffer;

/** Serves a {@link FakeSubsystem} on a free loopback port, with framing of its own that shares nothing with ours. */
public final class FakeTcpTarget implements AutoCloseable {
    static final int MAX_H2C_DATA_BYTES = 8192;

    /** Data starts on a multiple of 32 bytes. */
    private static final int DATA_ALIGNMENT = 7;

    public final FakeSubsystem subsystem = new FakeSubsystem();

    /** Changes each PDU on its way out of an I/O queue. */
    volatile UnaryOperator<byte[]> tamper = pdu -> pdu;

    /** The fatal error status of the first termination PDU from a host. */
    final CompletableFuture<Integer> termination = new CompletableFuture<>();

    private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());

    public FakeTcpTarget() throws IOException {
        subsystem.discoveryLog.add(DiscoveryEntry.of(endpoint(), DiscoveryEntry.SUBTYPE_NVM, 0, 1, FakeSubsystem.NQN));
        Thread.ofPlatform().daemon().start(this::accept);
    }

    public Endpoint endpoint() {
        return new Endpoint(Transport.TCP, server.getInetAddress(), server.getLocalPort());
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private void accept() {
        try {
            while (true) {
                Session session = new Session(server.accept());
                Thread.ofPlatform().daemon().start(session::serve);
            }
        } catch (IOException _) {
            // The test is over.
        }
    }

    private static int crc(byte[] bytes, int offset, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, offset, length);
        return (int) crc.getValue();
    }

    private final class Session {
        private final Socket socket;
        private final DataInputStream in;
        private final OutputStream out;
        private final Map<Integer, FakeSubsystem.Exchange> awaitingData = new HashMap<>();
        private int digestBytes;
        private int queueId;

        Session(Socket socket) throws IOException {
            this.socket = socket;
            socket.setTcpNoDelay(true);
            in = new DataInputStream(socket.getInputStream());
            out = socket.getOutputStream();
        }

        void serve() {
            try (socket) {
                while (true) {
                    byte[] common = new byte[8];
                    in.readFully(common);
                    byte[] pdu = Arrays.copyOf(common, new UnsafeBuffer(common).getInt(4));
                    in.readFully(pdu, 8, pdu.length - 8);
                    onPdu(new UnsafeBuffer(pdu));
                }
            } catch (IOException _) {
                // The host has gone.
            }
        }

        private void onPdu(UnsafeBuffer pdu) throws IOException {
            switch (pdu.getByte(0)) {
                case TcpPdu.TYPE_IC_REQUEST -> {
                    digestBytes = pdu.getByte(11) == 0 ? 0 : 4;
                    pdu.putByte(0, (byte) TcpPdu.TYPE_IC_RESPONSE);
                    pdu.putByte(10, (byte) DATA_ALIGNMENT);
                    pdu.putInt(12, MAX_H2C_DATA_BYTES);
                    out.write(pdu.byteArray());
                }
                case TcpPdu.TYPE_COMMAND -> onCommand(pdu);
                case TcpPdu.TYPE_H2C_DATA -> {
                    FakeSubsystem.Exchange exchange = awaitingData.get(Fields.getU16(pdu, 8));
                    byte[] data = checkedData(pdu);
                    assertThat(data.length).isEqualTo(pdu.getInt(16)).isLessThanOrEqualTo(MAX_H2C_DATA_BYTES);
                    System.arraycopy(data, 0, exchange.data, pdu.getInt(12), data.length);
                    if ((pdu.getByte(1) & TcpPdu.FLAG_LAST) != 0) {
                        execute(exchange);
                    }
                }
                default -> termination.complete(Fields.getU16(pdu, 8));
            }
        }

        private void onCommand(UnsafeBuffer pdu) throws IOException {
            FakeSubsystem.Exchange exchange = new FakeSubsystem.Exchange();
            Sqe sqe = exchange.sqe.copyFrom(pdu, 8);
            byte[] inCapsule = checkedData(pdu);
            exchange.queueId = queueId;
            exchange.data = Arrays.copyOf(inCapsule, (int) sqe.sglLength());
            if (sqe.sendsData() && inCapsule.length < exchange.data.length) {
                awaitingData.put(sqe.commandId(), exchange);
                send(transfer(TcpPdu.TYPE_R2T, sqe, 0, exchange.data.length), new byte[0]);
            } else {
                execute(exchange);
            }
            if (sqe.isFabrics() && sqe.fabricsType() == FabricsType.CONNECT) {
                queueId = Commands.Connect.queueId(sqe);
            }
        }

        private byte[] checkedData(UnsafeBuffer pdu) {
            int headerBytes = pdu.getByte(2);
            int start = Fields.getU8(pdu, 3);
            int end = start == 0 ? 0 : pdu.capacity() - digestBytes;
            assertThat(start % ((DATA_ALIGNMENT + 1) * 4)).isZero();
            if (digestBytes > 0) {
                assertThat(pdu.getInt(headerBytes)).isEqualTo(crc(pdu.byteArray(), 0, headerBytes));
                assertThat(start == 0 || pdu.getInt(end) == crc(pdu.byteArray(), start, end - start))
                        .isTrue();
            }
            return Arrays.copyOfRange(pdu.byteArray(), start, end);
        }

        private void execute(FakeSubsystem.Exchange exchange) throws IOException {
            subsystem.process(exchange);
            if (exchange.unanswered) {
                return;
            }
            int length = exchange.sqe.returnsData() ? exchange.data.length : 0;
            for (int offset = 0; offset < length; offset += MAX_H2C_DATA_BYTES) {
                byte[] part = Arrays.copyOfRange(exchange.data, offset, Math.min(length, offset + MAX_H2C_DATA_BYTES));
                send(transfer(TcpPdu.TYPE_C2H_DATA, exchange.sqe, offset, part.length), part);
            }
            UnsafeBuffer response = new UnsafeBuffer(new byte[24]);
            response.putByte(0, (byte) TcpPdu.TYPE_RESPONSE);
            exchange.response().copyTo(response, 8);
            send(response, new byte[0]);
        }

        private UnsafeBuffer transfer(int type, Sqe sqe, int offset, int length) {
            UnsafeBuffer header = new UnsafeBuffer(new byte[24]);
            header.putByte(0, (byte) type);
            header.putShort(8, (short) sqe.commandId());
            header.putInt(12, offset);
            header.putInt(16, length);
            return header;
        }

        private void send(UnsafeBuffer header, byte[] data) throws IOException {
            int start = 24 + digestBytes;
            UnsafeBuffer pdu = new UnsafeBuffer(new byte[start + (data.length == 0 ? 0 : data.length + digestBytes)]);
            pdu.putBytes(0, header.byteArray());
            pdu.putByte(2, (byte) 24);
            pdu.putByte(3, (byte) (data.length == 0 ? 0 : start));
            pdu.putInt(4, pdu.capacity());
            pdu.putBytes(start, data);
            if (digestBytes > 0) {
                pdu.putByte(1, (byte) (data.length == 0 ? 1 : 3));
                pdu.putInt(24, crc(pdu.byteArray(), 0, 24));
                if (data.length > 0) {
                    pdu.putInt(start + data.length, crc(data, 0, data.length));
                }
            }
            byte[] bytes = queueId == 0 ? pdu.byteArray() : tamper.apply(pdu.byteArray());
            try {
                out.write(bytes);
            } catch (IOException ignored) {
                // The host has closed, but its termination PDU may still be there to read.
            }
        }
    }
}
