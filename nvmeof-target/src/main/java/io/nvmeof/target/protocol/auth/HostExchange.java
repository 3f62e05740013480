package io.nvmeof.target.protocol.auth;

import io.nvmeof.target.protocol.auth.DhchapException.Reason;
import io.nvmeof.target.protocol.auth.Message.Kind;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The host's part of one authentication, whose steps come in the order below. It serves one thread at a time. */
public final class HostExchange {
    /** Enough for any message from a controller. */
    public static final int RECEIVE_BYTES = 4096;

    private static final AtomicInteger TRANSACTIONS = new AtomicInteger();

    private final Credentials credentials;
    private final int transaction = Short.toUnsignedInt((short) TRANSACTIONS.incrementAndGet());
    private DhchapHash hash = DhchapHash.SHA256;
    private byte @Nullable [] rightControllerResponse;

    public HostExchange(Credentials credentials) {
        this.credentials = credentials;
    }

    /** Offers every hash and group. */
    public byte[] negotiate() {
        DhchapHash[] hashes = DhchapHash.values();
        DhchapGroup[] groups = DhchapGroup.values();
        Message descriptor = new Message(new byte[Message.DESCRIPTOR_BYTES])
                .withU8(Message.PROTOCOL, Message.PROTOCOL_DHCHAP)
                .withU8(Message.HASH_COUNT, hashes.length)
                .withU8(Message.GROUP_COUNT, groups.length);
        for (int i = 0; i < hashes.length; i++) {
            descriptor.withU8(Message.HASH_IDS + i, hashes[i].id());
        }
        for (int i = 0; i < groups.length; i++) {
            descriptor.withU8(Message.GROUP_IDS + i, groups[i].id());
        }
        return Message.of(Kind.NEGOTIATE, transaction, Message.DESCRIPTORS + Message.DESCRIPTOR_BYTES)
                .withU8(Message.DESCRIPTOR_COUNT, 1)
                .put(Message.DESCRIPTORS, descriptor.toBytes())
                .toBytes();
    }

    /** Answers the controller's challenge, and challenges it in turn if it has a key. It may take milliseconds. */
    public byte[] reply(byte[] data) throws DhchapException {
        Message message = new Message(data);
        message.expect(Kind.CHALLENGE, transaction);
        hash = DhchapHash.withId(message.u8(Message.HASH_ID))
                .orElseThrow(() -> new DhchapException(Reason.HASH_UNUSABLE, "it chose a hash that was not offered"));
        DhchapGroup group = DhchapGroup.withId(message.u8(Message.GROUP_ID))
                .orElseThrow(() -> new DhchapException(Reason.GROUP_UNUSABLE, "it chose a group that was not offered"));
        message.expectHashLength(hash);
        int length = hash.bytes();
        Challenge challenge = new Challenge(
                hash, transaction, message.i32(Message.SEQUENCE_NUMBER), message.slice(Message.VALUES, length));
        KeyShare share = new KeyShare(group);
        byte[] secret =
                share.sharedSecret(message.slice(Message.VALUES + length, message.u16(Message.PUBLIC_VALUE_LENGTH)));
        byte[] publicValue = share.publicValue();
        Message reply = Message.of(Kind.REPLY, transaction, Message.VALUES + 2 * length + publicValue.length)
                .withU8(Message.HASH_LENGTH, length)
                .withU16(Message.PUBLIC_VALUE_LENGTH, publicValue.length)
                .put(Message.VALUES, challenge.hostResponse(credentials, secret))
                .put(Message.VALUES + 2 * length, publicValue);
        if (credentials.controllerKey() != null) {
            Challenge counter = Challenge.random(hash, transaction);
            rightControllerResponse = counter.controllerResponse(credentials, secret);
            reply.withU8(Message.IS_MUTUAL, 1)
                    .withI32(Message.SEQUENCE_NUMBER, counter.sequenceNumber())
                    .put(Message.VALUES + length, counter.value());
        }
        return reply.toBytes();
    }

    /**
     * Checks the controller's verdict and its own proof. Returns the last message, which only a mutual exchange has.
     */
    public Optional<byte[]> conclude(byte[] data) throws DhchapException {
        Message message = new Message(data);
        message.expect(Kind.SUCCESS_1, transaction);
        if (rightControllerResponse == null) {
            return Optional.empty();
        }
        message.expectHashLength(hash);
        if (message.u8(Message.IS_MUTUAL) == 0
                || !MessageDigest.isEqual(rightControllerResponse, message.slice(Message.VALUES, hash.bytes()))) {
            throw new DhchapException(Reason.FAILED, "it does not know the controller key");
        }
        return Optional.of(
                Message.of(Kind.SUCCESS_2, transaction, Message.VALUES).toBytes());
    }

    /** What tells the controller of a step's exception, unless it came from the controller. */
    public Optional<byte[]> failure(DhchapException error) {
        return Optional.ofNullable(error.reason())
                .map(reason ->
                        Message.failure(Kind.FAILURE_2, transaction, reason).toBytes());
    }
}
