package io.nvmeof.target.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.rdma.loop.Loop;
import io.nvmeof.rdma.loop.VirtualTime;
import io.nvmeof.target.protocol.tcp.PduBytes;
import io.nvmeof.target.protocol.tcp.PduLoop;
import io.nvmeof.target.protocol.tcp.PduWriter;
import io.nvmeof.target.protocol.tcp.ScriptedStream;
import io.nvmeof.target.protocol.tcp.TcpPdu;
import io.nvmeof.target.spec.Endpoint;
import io.nvmeof.target.spec.IoOpcode;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One link, to which the test is both the target and the queue above. Its one command is a long write. */
class TcpLinkTest implements QueueLink.Listener {
    private static final int PDU_DATA_BYTES = TcpPdu.MIN_MAX_H2C_DATA_BYTES;
    private static final int PDUS = 300;
    private static final byte[] NO_DATA = new byte[0];

    private final Loop loop = new VirtualTime().newLoop();
    private final PduLoop shared = new PduLoop(loop);
    private final ScriptedStream stream = new ScriptedStream();
    private final PduWriter target = PduBytes.newWriter();
    private final MemorySegment data = InitiatorTest.random(PDUS * PDU_DATA_BYTES);
    private final Command write = new Command().start(IoOpcode.WRITE, 1).data(data);
    private final List<String> events = new ArrayList<>();
    private Runnable onComplete = () -> events.add("complete");
    private TcpLink link;

    @BeforeEach
    void sendTheCapsule() {
        QueueLink.Spec spec = new QueueLink.Spec(Endpoint.parse("tcp://192.0.2.1"), 1, 2, 1, 0, HostOptions.DEFAULT);
        link = new TcpLink(shared, stream, spec, this).open(loop);
        target.begin(TcpPdu.TYPE_IC_RESPONSE, 0).putInt(TcpPdu.IC_MAX_H2C_DATA, PDU_DATA_BYTES);
        stream.deliver(PduBytes.finish(target, NO_DATA));
        link.send(0, write);
        shared.flush(0);
        assertThat(stream.takeOutput()).hasSize(TcpPdu.IC_HEADER_BYTES + TcpPdu.COMMAND_HEADER_BYTES);
    }

    @Test
    void morePdusThanTheWriterHoldsArriveWholeThroughShortWrites() {
        askFor(0, write.length());
        ByteBuffer sent = ByteBuffer.allocate(PDUS * (TcpPdu.TRANSFER_HEADER_BYTES + PDU_DATA_BYTES));
        for (int turn = 0; turn < 2 * PDUS; turn++) {
            stream.makeRoom(4001);
            shared.flush(0);
            sent.put(stream.takeOutput());
        }
        respond();

        assertThat(events).containsExactly("complete");
        for (int pdu = 0; pdu < PDUS; pdu++) {
            int end = (pdu + 1) * (TcpPdu.TRANSFER_HEADER_BYTES + PDU_DATA_BYTES);
            MemorySegment part = data.asSlice((long) pdu * PDU_DATA_BYTES, PDU_DATA_BYTES);
            assertThat(Arrays.copyOfRange(sent.array(), end - PDU_DATA_BYTES, end))
                    .isEqualTo(part.toArray(ValueLayout.JAVA_BYTE));
        }
    }

    @Test
    void aCommandDoesNotCompleteWhileTheStreamMayStillReadItsMemory() {
        askFor(0, PDU_DATA_BYTES);
        stream.makeRoom(PDU_DATA_BYTES);
        shared.flush(0);
        respond();
        assertThat(events).singleElement().asString().endsWith("which it has not read to its end");
    }

    @Test
    void aTargetThatDoesNotReadCannotPileUpR2ts() {
        stream.makeRoom(0);
        askFor(0, 1);
        askFor(1, 1);
        assertThat(events).singleElement().asString().endsWith("which it has not read to its end");
    }

    @Test
    void anErrorEndsTheLinkAndGoesOn() {
        AssertionError broken = new AssertionError("broken");
        onComplete = () -> {
            throw broken;
        };
        assertThatThrownBy(this::respond).isSameAs(broken);
        assertThat(events).containsExactly(broken.toString());
    }

    @Override
    public void onOpen() {}

    @Override
    public void onLost(String cause) {
        events.add(cause);
        link.close();
    }

    @Override
    public Command find(int commandId) {
        return write;
    }

    @Override
    public void onComplete(Command command) {
        onComplete.run();
    }

    private void askFor(int offset, int length) {
        target.beginTransfer(TcpPdu.TYPE_R2T, 0, 0, 0, offset, length);
        stream.deliver(PduBytes.finish(target, NO_DATA));
    }

    private void respond() {
        target.begin(TcpPdu.TYPE_RESPONSE, 0);
        stream.deliver(PduBytes.finish(target, NO_DATA));
    }
}
