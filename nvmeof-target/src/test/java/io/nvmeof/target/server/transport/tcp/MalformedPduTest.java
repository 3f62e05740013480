package io.nvmeof.target.server.transport.tcp;

import static io.nvmeof.target.protocol.tcp.TcpPdu.DATA_OUT_OF_RANGE;
import static io.nvmeof.target.protocol.tcp.TcpPdu.INVALID_HEADER_FIELD;
import static io.nvmeof.target.protocol.tcp.TcpPdu.SEQUENCE_ERROR;
import static io.nvmeof.target.server.transport.tcp.RawHost.NO_DATA;
import static io.nvmeof.target.server.transport.tcp.RawHost.header;
import static io.nvmeof.target.server.transport.tcp.RawHost.io;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.server.queue.CommandQueue;
import io.nvmeof.target.spec.ConnectData;
import io.nvmeof.target.spec.Fields;
import io.nvmeof.target.spec.IoOpcode;
import io.nvmeof.target.spec.Sqe;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each fault gets its termination PDU and ends its connection, while another host's goes on. */
final class MalformedPduTest {
    private final TcpRig rig;
    private final RawHost bystander;

    MalformedPduTest() throws IOException {
        rig = new TcpRig();
        bystander = rig.socket();
        bystander.initialize(0, 0);
    }

    @AfterEach
    void theBystanderIsStillServed() throws IOException {
        try (rig) {
            assertThat(TcpRig.connect(bystander, TcpRig.NQN, 0, ConnectData.ANY_CONTROLLER, 0)
                            .status())
                    .isZero();
        }
    }

    @Test
    void anotherProtocol() throws IOException {
        byte[] request = "GET / HTTP/1.1\r\n\r\n".getBytes(StandardCharsets.US_ASCII);
        RawHost.Pdu termination = expectTermination(rig.socket(), request, INVALID_HEADER_FIELD, TcpPdu.TYPE);
        assertThat(termination.data).isEqualTo(Arrays.copyOf(request, TcpPdu.COMMON_HEADER_BYTES));
    }

    @ParameterizedTest
    @CsvSource({
        "1, 1, 1", // a header digest
        "2, 64, 1", // a short header
        "4, 129, 1", // data
        "8, 1, 6", // a later version
        "10, 32, 1" // too much alignment
    })
    void connectionRequest(int field, int value, int status) throws IOException {
        RawHost host = rig.socket();
        expectTermination(host, set(host.frame(header(TcpPdu.TYPE_IC_REQUEST), NO_DATA), field, value), status, field);
    }

    @Test
    void commandBeforeConnectionRequest() throws IOException {
        RawHost host = rig.socket();
        expectTermination(host, host.capsule(io(IoOpcode.READ, 0, 0, 512), NO_DATA), SEQUENCE_ERROR, 0);
    }

    @Test
    void secondConnectionRequest() throws IOException {
        RawHost host = rig.ioQueue(0);
        expectTermination(host, host.frame(header(TcpPdu.TYPE_IC_REQUEST), NO_DATA), SEQUENCE_ERROR, 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {TcpPdu.TYPE_IC_RESPONSE, TcpPdu.TYPE_RESPONSE, TcpPdu.TYPE_C2H_DATA, TcpPdu.TYPE_R2T})
    void pduOfATarget(int type) throws IOException {
        RawHost host = rig.ioQueue(0);
        byte[] data = type == TcpPdu.TYPE_C2H_DATA ? new byte[4] : NO_DATA;
        expectTermination(host, host.frame(header(type), data), INVALID_HEADER_FIELD, TcpPdu.TYPE);
    }

    @ParameterizedTest
    @CsvSource({
        "0, 8, 0", // an unknown type
        "1, 1, 1", // a header digest that was not agreed on
        "1, 2, 1", // a data digest that was not agreed on
        "2, 24, 2", // another type's header length
        "3, 0, 3", // data inside the header
        "5, 0, 3", // a length that ends before the data starts
        "7, 255, 4" // a length of gigabytes
    })
    void capsuleFraming(int field, int value, int blamedField) throws IOException {
        RawHost host = rig.ioQueue(0);
        byte[] capsule = host.capsule(io(IoOpcode.WRITE, 0, 0, 512), new byte[516]);
        if (field == TcpPdu.TOTAL_LENGTH + 1) {
            set(capsule, TcpPdu.DATA_OFFSET, 128);
        }
        expectTermination(host, set(capsule, field, value), INVALID_HEADER_FIELD, blamedField);
    }

    @Test
    void wrongHeaderDigest() throws IOException {
        RawHost host = rig.ioQueue(RawHost.BOTH_DIGESTS);
        byte[] capsule = set(host.capsule(io(IoOpcode.READ, 0, 0, 512), NO_DATA), TcpPdu.CAPSULE_ENTRY, 1);
        int digest = new UnsafeBuffer(capsule).getInt(TcpPdu.COMMAND_HEADER_BYTES);
        expectTermination(host, capsule, TcpPdu.HEADER_DIGEST_ERROR, digest);
    }

    @Test
    void tooMuchDataInACapsule() throws IOException {
        RawHost host = rig.ioQueue(0);
        expectTermination(host, host.capsule(io(IoOpcode.WRITE, 0, 0, 4608), new byte[4608]), TcpPdu.LIMIT_EXCEEDED, 0);
        byte[] adminData = new byte[TcpPdu.ADMIN_IN_CAPSULE_BYTES + 4];
        RawHost admin = rig.admin();
        expectTermination(admin, admin.capsule(Sqe.allocate().start(1, 0), adminData), TcpPdu.LIMIT_EXCEEDED, 0);
    }

    @ParameterizedTest
    @CsvSource({
        "8, 9, 1, 8", // another command
        "10, 77, 1, 10", // a tag that is not in use
        "11, 255, 1, 10", // a tag beyond all
        "12, 4, 4, 0", // a gap
        "15, 255, 4, 0", // an offset of gigabytes
        "16, 4, 1, 16" // a length that is not the PDU's
    })
    void dataHeader(int field, int value, int status, int information) throws IOException {
        RawHost host = rig.ioQueue(0);
        expectTermination(host, set(host.data(write(host), 0, new byte[512]), field, value), status, information);
    }

    @Test
    void moreDataThanWasAskedFor() throws IOException {
        RawHost host = rig.ioQueue(0);
        expectTermination(host, host.data(write(host), 0, new byte[1028]), DATA_OUT_OF_RANGE, 0);
    }

    @Test
    void dataPduWithNoData() throws IOException {
        RawHost host = rig.ioQueue(0);
        expectTermination(host, host.data(write(host), 0, NO_DATA), INVALID_HEADER_FIELD, TcpPdu.TOTAL_LENGTH);
    }

    @Test
    void dataForAFinishedCommand() throws IOException {
        RawHost host = rig.ioQueue(0);
        byte[] data = host.data(write(host), 0, new byte[1024]);
        host.send(data);
        assertThat(host.receive().completion().status()).isZero();
        expectTermination(host, data, INVALID_HEADER_FIELD, TcpPdu.TRANSFER_TAG);
    }

    @Test
    void moreCommandsThanTheQueueHolds() throws IOException {
        RawHost host = rig.ioQueue(0);
        byte[] write = host.capsule(io(IoOpcode.WRITE, 0, 0, 512), NO_DATA);
        int requests = CommandQueue.requestLimit(TcpRig.ENTRIES);
        for (int count = 0; count < requests; count++) {
            host.send(write);
            assertThat(host.receive().type()).isEqualTo(TcpPdu.TYPE_R2T);
        }
        for (int count = 0; count < TcpRig.ENTRIES; count++) {
            host.send(write);
        }
        expectTermination(host, write, SEQUENCE_ERROR, 0);
    }

    @Test
    void terminationByTheHostGetsNoAnswer() throws IOException {
        RawHost host = rig.ioQueue(0);
        host.send(host.frame(header(TcpPdu.TYPE_H2C_TERMINATE), NO_DATA));
        assertThat(host.isAtEnd()).isTrue();
    }

    private static RawHost.Pdu write(RawHost host) throws IOException {
        return host.ask(io(IoOpcode.WRITE, 1, 0, 1024), NO_DATA);
    }

    private static byte[] set(byte[] pdu, int field, int value) {
        pdu[field] = (byte) value;
        return pdu;
    }

    private static RawHost.Pdu expectTermination(RawHost host, byte[] fault, int status, int information)
            throws IOException {
        host.send(fault);
        RawHost.Pdu termination = host.receive();
        assertThat(termination.type()).isEqualTo(TcpPdu.TYPE_C2H_TERMINATE);
        assertThat(Fields.getU16(termination.header, TcpPdu.TERMINATE_STATUS)).isEqualTo(status);
        assertThat(termination.header.getInt(TcpPdu.TERMINATE_INFORMATION)).isEqualTo(information);
        assertThat(host.isAtEnd()).isTrue();
        return termination;
    }
}
