package io.nvmeof.target.protocol.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nvmeof.target.protocol.auth.DhchapException.Reason;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The two ends against each other, with messages changed on the way. The Linux checks prove the bytes themselves. */
final class ExchangeTest {
    private static final Credentials MUTUAL =
            new Credentials("host", "subsystem", DhchapKey.parse(Keys.SHA256), DhchapKey.parse(Keys.SHA512));

    private final HostExchange host = new HostExchange(MUTUAL);
    private final ControllerExchange controller = new ControllerExchange();
    private ControllerExchange.Policy policy = new ControllerExchange.Policy(MUTUAL, null, null);

    @ParameterizedTest
    @EnumSource(names = "NULL", mode = EnumSource.Mode.EXCLUDE)
    void thePrimesArePrimes(DhchapGroup group) {
        BigInteger prime = KeyShare.prime(group);
        assertThat(prime.bitLength()).isEqualTo(group.bits());
        assertThat(prime.toString(16)).startsWith("ffffffffffffffffadf85458a2bb4a9a");
        assertThat(BigInteger.TWO.modPow(prime.shiftRight(1), prime)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"SHA256, NULL", "SHA384, FFDHE2048", "SHA512, FFDHE3072", "SHA256, FFDHE6144", "SHA512, FFDHE8192"})
    void theHostCountsOnlyOnceItHasAcceptedTheController(DhchapHash hash, DhchapGroup group) throws DhchapException {
        policy = new ControllerExchange.Policy(MUTUAL, hash, group);
        byte[] challenge = ask(host.negotiate());
        assertThat(challenge[Message.HASH_ID]).isEqualTo((byte) hash.id());
        assertThat(challenge[Message.GROUP_ID]).isEqualTo((byte) group.id());
        byte[] last = host.conclude(ask(host.reply(challenge))).orElseThrow();
        assertThat(controller.hasSucceeded()).isFalse();
        controller.receive(last, policy);
        assertThat(controller.hasSucceeded()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "1, 4, INCORRECT_MESSAGE",
        "6, 1, SECURE_CHANNEL_MISMATCH",
        "7, 0, PROTOCOL_UNUSABLE",
        "8, 2, PROTOCOL_UNUSABLE",
        "10, 0, HASH_UNUSABLE",
        "10, 31, INCORRECT_PAYLOAD",
        "11, 0, GROUP_UNUSABLE"
    })
    void aFaultyNegotiate(int offset, int value, Reason reason) {
        expectFailure(new Message(host.negotiate()).withU8(offset, value).toBytes(), reason);
    }

    @Test
    void theNullGroupIsALastResortUnlessAGroupIsSet() {
        byte[] onlyNull = new Message(host.negotiate())
                .withU8(Message.DESCRIPTORS + Message.GROUP_COUNT, 1)
                .toBytes();
        assertThat(ask(host.negotiate())[Message.GROUP_ID]).isEqualTo((byte) DhchapGroup.FFDHE2048.id());
        assertThat(ask(onlyNull)[Message.GROUP_ID]).isEqualTo((byte) DhchapGroup.NULL.id());
        policy = new ControllerExchange.Policy(MUTUAL, null, DhchapGroup.FFDHE2048);
        expectFailure(onlyNull, Reason.GROUP_UNUSABLE);
    }

    @ParameterizedTest
    @CsvSource({
        "4, INCORRECT_PAYLOAD", // the transaction
        "6, INCORRECT_PAYLOAD", // the hash's length
        "10, INCORRECT_PAYLOAD", // a longer public value
        "11, INCORRECT_PAYLOAD", // no public value
        "16, FAILED", // the response
        "47, FAILED",
        "200, FAILED" // the public value
    })
    void aChangedReply(int offset, Reason reason) throws DhchapException {
        byte[] reply = host.reply(ask(host.negotiate()));
        reply[offset] ^= 1;
        expectFailure(reply, reason);
    }

    @Test
    void publicValuesThatWouldFixTheSecretAreRefused() {
        KeyShare share = new KeyShare(DhchapGroup.FFDHE2048);
        byte[] minusOne =
                KeyShare.prime(DhchapGroup.FFDHE2048).subtract(BigInteger.ONE).toByteArray();
        for (byte[] value : List.of(new byte[256], new byte[] {1}, Arrays.copyOfRange(minusOne, 1, minusOne.length))) {
            assertThatThrownBy(() -> share.sharedSecret(value)).hasMessageContaining("not valid");
        }
    }

    @Test
    void aReplayedReply() throws DhchapException {
        byte[] reply = host.reply(ask(host.negotiate()));
        ask(host.negotiate());
        expectFailure(reply, Reason.FAILED);
    }

    @Test
    void aReflectedChallenge() throws DhchapException {
        byte[] challenge = ask(host.negotiate());
        byte[] reply = host.reply(challenge);
        int length = DhchapHash.SHA256.bytes();
        System.arraycopy(challenge, Message.VALUES, reply, Message.VALUES + length, length);
        expectFailure(reply, Reason.FAILED);
    }

    @Test
    void successWithoutAReply() throws DhchapException {
        int transaction = new Message(ask(host.negotiate())).transaction();
        expectFailure(
                Message.of(Message.Kind.SUCCESS_2, transaction, Message.VALUES).toBytes(), Reason.INCORRECT_MESSAGE);
    }

    @Test
    void everyCutOfAMessageFails() throws DhchapException {
        policy = new ControllerExchange.Policy(MUTUAL, null, DhchapGroup.NULL);
        for (int length = 0; length < Message.VALUES + 2 * DhchapHash.SHA256.bytes(); length++) {
            ControllerExchange fresh = new ControllerExchange();
            fresh.receive(host.negotiate(), policy);
            fresh.receive(Arrays.copyOf(host.reply(fresh.takePending()), length), policy);
            assertThat(fresh.failure()).contains("cut short");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {Message.IS_MUTUAL, Message.VALUES})
    void aControllerThatProvesNothingIsRefused(int offset) throws DhchapException {
        byte[] verdict = ask(host.reply(ask(host.negotiate())));
        verdict[offset] ^= 1;
        assertThatThrownBy(() -> host.conclude(verdict)).hasMessage("it does not know the controller key");
    }

    private byte[] ask(byte[] message) {
        controller.receive(message, policy);
        return controller.takePending();
    }

    private void expectFailure(byte[] message, Reason reason) {
        byte[] answer = ask(message);
        assertThatThrownBy(() -> host.conclude(answer)).hasMessage("it reports " + Reason.describe(reason.code()));
        assertThat(controller.hasSucceeded()).isFalse();
        assertThat(controller.failure()).isNotNull();
    }
}
