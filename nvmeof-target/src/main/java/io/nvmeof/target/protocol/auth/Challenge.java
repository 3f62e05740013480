package io.nvmeof.target.protocol.auth;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** What one end asks the other to answer, and the answers that prove knowledge of a key. */
@SuppressWarnings("ArrayRecordComponent") // Nothing changes the value, and hasValueOf compares it.
record Challenge(DhchapHash hash, int transaction, int sequenceNumber, byte[] value) {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final AtomicInteger LAST_SEQUENCE_NUMBER = new AtomicInteger(RANDOM.nextInt());
    private static final byte NO_SECURE_CHANNEL = 0;

    static Challenge random(DhchapHash hash, int transaction) {
        byte[] value = new byte[hash.bytes()];
        RANDOM.nextBytes(value);
        // Zero is reserved.
        int sequenceNumber = LAST_SEQUENCE_NUMBER.updateAndGet(last -> last == -1 ? 1 : last + 1);
        return new Challenge(hash, transaction, sequenceNumber, value);
    }

    boolean hasValueOf(Challenge other) {
        return MessageDigest.isEqual(value, other.value);
    }

    byte[] hostResponse(Credentials credentials, byte[] sharedSecret) {
        return respond(
                credentials.hostKey(), sharedSecret, "HostHost", credentials.hostNqn(), credentials.subsystemNqn());
    }

    byte[] controllerResponse(Credentials credentials, byte[] sharedSecret) {
        DhchapKey key = requireNonNull(credentials.controllerKey());
        return respond(key, sharedSecret, "Controller", credentials.subsystemNqn(), credentials.hostNqn());
    }

    private byte[] respond(DhchapKey key, byte[] sharedSecret, String role, String ownNqn, String peerNqn) {
        byte[] augmented = sharedSecret.length == 0 ? value : hash.hmac(hash.digest(sharedSecret), value);
        byte[] numbers = ByteBuffer.allocate(Integer.BYTES + Short.BYTES + 1)
                .order(LITTLE_ENDIAN)
                .putInt(sequenceNumber)
                .putShort((short) transaction)
                .put(NO_SECURE_CHANNEL)
                .array();
        byte[] names = (role + ownNqn + '\0' + peerNqn).getBytes(StandardCharsets.UTF_8);
        return hash.hmac(key.bytesFor(ownNqn), augmented, numbers, names);
    }
}
