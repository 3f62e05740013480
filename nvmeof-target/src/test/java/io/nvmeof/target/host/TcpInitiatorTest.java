package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.Endpoint;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class TcpInitiatorTest {
    private static final HostOptions ONCE = HostOptions.DEFAULT.withoutReconnect();

    private final Initiator initiator = Initiator.open();
    private FakeTcpTarget target;

    @BeforeEach
    void start() throws IOException {
        target = new FakeTcpTarget();
    }

    @AfterEach
    void stop() throws IOException {
        initiator.close();
        target.close();
    }

    @ParameterizedTest
    @CsvSource({"512, false", "4096, true", "4608, false", "307200, true"})
    void movesDataInTheCapsuleAndOnRequest(int length, boolean digests) throws IOException {
        Namespace disk = connect(digests);
        MemorySegment written = InitiatorTest.random(length);
        MemorySegment read = Arena.ofAuto().allocate(length);
        disk.write(1, written);
        disk.read(1, read);
        assertThat(read.mismatch(written)).isEqualTo(-1);
    }

    static Stream<Arguments> malformedPdus() {
        return Stream.of(
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TYPE, 8, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TYPE, TcpPdu.TYPE_H2C_DATA, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.FLAGS, TcpPdu.FLAG_SUCCESS, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.FLAGS, TcpPdu.FLAG_DATA_DIGEST, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.HEADER_LENGTH, 200, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.DATA_OFFSET, 8, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TOTAL_LENGTH + 3, 0xFF, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TOTAL_LENGTH + 3, 0x7F, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TRANSFER_COMMAND_ID, 9, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_C2H_DATA, TcpPdu.TRANSFER_OFFSET, 4, TcpPdu.DATA_OUT_OF_RANGE),
                Arguments.of(TcpPdu.TYPE_R2T, TcpPdu.TRANSFER_LENGTH, 1, TcpPdu.DATA_OUT_OF_RANGE),
                Arguments.of(TcpPdu.TYPE_R2T, TcpPdu.TRANSFER_OFFSET + 3, 0xFF, TcpPdu.DATA_OUT_OF_RANGE),
                Arguments.of(TcpPdu.TYPE_RESPONSE, TcpPdu.TOTAL_LENGTH, 0, TcpPdu.INVALID_HEADER_FIELD),
                Arguments.of(TcpPdu.TYPE_RESPONSE, TcpPdu.CAPSULE_ENTRY + 12, 9, TcpPdu.INVALID_HEADER_FIELD));
    }

    @ParameterizedTest
    @MethodSource("malformedPdus")
    void aMalformedPduDrawsATerminationAndEndsOnlyItsController(int type, int offset, int value, int status)
            throws Exception {
        Namespace victim = connect(false);
        Namespace bystander = connect(false);
        spoil(type, offset, _ -> value);
        assertThatThrownBy(() -> {
                    victim.write(0, InitiatorTest.random(8192));
                    victim.read(0, InitiatorTest.random(8192));
                })
                .hasMessageContaining("the target sent");
        assertThat(target.termination.get(10, TimeUnit.SECONDS)).isEqualTo(status);
        target.tamper = pdu -> pdu;
        bystander.flush();
    }

    @Test
    void dataBeyondTheBufferIsNeverStored() throws IOException {
        Namespace disk = connect(false);
        MemorySegment memory = Arena.ofAuto().allocate(1024).fill((byte) 1);
        target.subsystem.after = exchange -> exchange.data = new byte[1024];
        assertThatThrownBy(() -> disk.read(0, memory.asSlice(0, 512))).hasMessageContaining("data of 1024 bytes");
        assertThat(memory.toArray(ValueLayout.JAVA_BYTE)).containsOnly(1);
    }

    @Test
    void successWithoutTheDataIsNotBelieved() throws IOException {
        Namespace disk = connect(false);
        target.subsystem.after = exchange -> exchange.data = new byte[512];
        assertThatThrownBy(() -> disk.read(0, InitiatorTest.random(1024))).hasMessageContaining("512 of 1024 bytes");
    }

    @Test
    void aWrongDataDigestFailsItsCommandAndAWrongHeaderDigestTheConnection() throws Exception {
        Namespace disk = connect(true);
        spoil(TcpPdu.TYPE_C2H_DATA, 100, old -> old ^ 1);
        assertThatThrownBy(() -> disk.read(0, InitiatorTest.random(512))).hasMessageContaining("wrong digest");
        disk.flush();
        spoil(TcpPdu.TYPE_RESPONSE, TcpPdu.CAPSULE_ENTRY, old -> old ^ 1);
        assertThatThrownBy(disk::flush).hasMessageContaining("wrong header digest");
        assertThat(target.termination.get(10, TimeUnit.SECONDS)).isEqualTo(TcpPdu.HEADER_DIGEST_ERROR);
    }

    @Test
    void theTargetsTerminationIsReported() throws IOException {
        Namespace disk = connect(false);
        target.tamper = _ -> Arrays.copyOf(HexFormat.of().parseHex("03001800180000000200"), 24);
        assertThatThrownBy(disk::flush).hasMessageContaining("ended it with PDU Sequence Error");
    }

    @Test
    void namesWhyItCannotConnect() throws IOException {
        Endpoint endpoint;
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            endpoint = target.endpoint().withPort(mute.getLocalPort());
            assertThatThrownBy(() -> initiator.discover(endpoint, ONCE.withConnectTimeout(Duration.ofMillis(300))))
                    .hasMessageEndingWith("within 0.3 s");
        }
        assertThatThrownBy(() -> initiator.discover(endpoint, ONCE))
                .hasMessageStartingWith("cannot connect to " + endpoint + ": connection refused");
        assertThatThrownBy(() -> initiator.discover(Endpoint.parse("rdma://[::1]"), ONCE))
                .hasMessageContaining("no spare loopback address");
    }

    @Test
    void aClosedInitiatorRefusesWork() throws IOException {
        Namespace disk = connect(false);
        initiator.close();
        assertThatThrownBy(disk::flush).hasMessageContaining("closed");
    }

    private Namespace connect(boolean digests) throws IOException {
        HostOptions options = ONCE.withDigests(digests, digests);
        return initiator.connect(target.endpoint(), FakeSubsystem.NQN, options).namespace(1);
    }

    private void spoil(int type, int offset, UnaryOperator<Integer> change) {
        target.tamper = pdu -> {
            if (pdu[TcpPdu.TYPE] == type) {
                pdu[offset] = change.apply((int) pdu[offset]).byteValue();
            }
            return pdu;
        };
    }
}
