package io.nvmeof.rdma.cm;

import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.verbs.RetryPolicy;
import io.nvmeof.rdma.wire.Bth;
import io.nvmeof.rdma.wire.Captures;
import io.nvmeof.rdma.wire.Opcode;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the message layouts against what Linux sent. */
class CapturedMessagesTest {
    @ParameterizedTest
    @CsvSource({Captures.IPV4_LINUX_6_1 + ", 19", Captures.IPV4_LINUX_6_12 + ", 17", Captures.IPV6_DISCOVER + ", 17"})
    void aHandshakePredictsTheFirstPacketsOfBothEnds(String capture, int ackTimeoutCode) {
        List<Captures.Packet> packets = Captures.read(capture);
        Mad requestMad = first(packets, Mad.REQUEST);
        Mad replyMad = first(packets, Mad.REPLY);
        RequestMessage request = RequestMessage.decode(requestMad);
        ReplyMessage reply = ReplyMessage.decode(replyMad);

        assertThat(request.port()).isEqualTo(4420);
        assertThat(request.reliableConnected()).isTrue();
        assertThat(request.mtuCode()).isEqualTo(PathMtu.MTU_1024.code());
        assertThat(request.responderResources()).isEqualTo(128);
        assertThat(request.retry()).isEqualTo(new RetryPolicy(ackTimeoutCode, 7, 7));
        assertThat(request.privateData().getShort(4)).as("NVMe's HRQSIZE").isEqualTo((short) 32);
        assertThat(replyMad.receiverId()).isEqualTo(requestMad.senderId());
        assertThat(reply.rnrRetries()).isEqualTo(7);
        assertThat(first(packets, Mad.DISCONNECT_REQUEST).disconnectedQueuePair())
                .isEqualTo(reply.queuePair());

        DirectBuffer command = first(packets, Opcode.SEND_ONLY);
        assertThat(Bth.destination(command)).isEqualTo(reply.queuePair());
        assertThat(Bth.psn(command)).isEqualTo(reply.startingPsn());
        DirectBuffer fetch = first(packets, Opcode.READ_REQUEST);
        assertThat(Bth.destination(fetch)).isEqualTo(request.queuePair());
        assertThat(Bth.psn(fetch)).isEqualTo(request.startingPsn());
    }

    private static DirectBuffer first(List<Captures.Packet> packets, Opcode opcode) {
        return packets.stream()
                .filter(packet -> packet.opcode() == opcode)
                .findFirst()
                .orElseThrow()
                .bytes();
    }

    private static Mad first(List<Captures.Packet> packets, int attribute) {
        return packets.stream()
                .filter(packet -> packet.opcode() == Opcode.DATAGRAM_SEND)
                .map(packet -> new Mad(new UnsafeBuffer(packet.payload())))
                .filter(mad -> mad.isConnectionManagement() && mad.attribute() == attribute)
                .findFirst()
                .orElseThrow();
    }
}
