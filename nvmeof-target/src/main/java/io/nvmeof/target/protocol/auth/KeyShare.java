package io.nvmeof.target.protocol.auth;

import io.nvmeof.target.protocol.auth.DhchapException.Reason;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import javax.crypto.KeyAgreement;
import javax.crypto.interfaces.DHPublicKey;
import javax.crypto.spec.DHParameterSpec;
import javax.crypto.spec.DHPublicKeySpec;
import org.jspecify.annotations.Nullable;

/** One end's half of one Diffie-Hellman exchange. In the null group all its values are empty. */
final class KeyShare {
    private static final String ALGORITHM = "DH";

    /** RFC 7919 asks for 400 bits in its largest group. */
    private static final int EXPONENT_BITS = 512;

    // The parts of RFC 7919's formula for the primes.
    private static final int ONES_BITS = 64;
    private static final int EULER_SHORTFALL_BITS = 130;
    private static final int GUARD_BITS = 64;

    private final int valueBytes;
    private final @Nullable KeyPair pair;

    KeyShare(DhchapGroup group) {
        valueBytes = group.bits() / Byte.SIZE;
        pair = group == DhchapGroup.NULL ? null : generate(prime(group));
    }

    /** Computes it as RFC 7919 defines it: Euler's number plus a small offset, between two runs of ones. */
    static BigInteger prime(DhchapGroup group) {
        int offset = switch (group) {
            case NULL -> throw new IllegalArgumentException("the null group has no prime");
            case FFDHE2048 -> 560_316;
            case FFDHE3072 -> 2_625_351;
            case FFDHE4096 -> 5_736_041;
            case FFDHE6144 -> 15_705_020;
            case FFDHE8192 -> 10_965_728;
        };
        BigInteger euler = BigInteger.ZERO;
        BigInteger term = BigInteger.ONE.shiftLeft(group.bits() - EULER_SHORTFALL_BITS + GUARD_BITS);
        for (int divisor = 1; term.signum() > 0; divisor++) {
            euler = euler.add(term);
            term = term.divide(BigInteger.valueOf(divisor));
        }
        BigInteger middle = euler.shiftRight(GUARD_BITS).add(BigInteger.valueOf(offset));
        BigInteger top = BigInteger.TWO.pow(group.bits()).subtract(BigInteger.TWO.pow(group.bits() - ONES_BITS));
        return top.add(middle.shiftLeft(ONES_BITS)).subtract(BigInteger.ONE);
    }

    /** Big-endian, and as long as the prime. */
    byte[] publicValue() {
        byte[] padded = new byte[valueBytes];
        if (pair != null) {
            byte[] signed = ((DHPublicKey) pair.getPublic()).getY().toByteArray();
            int length = Math.min(signed.length, valueBytes);
            System.arraycopy(signed, signed.length - length, padded, valueBytes - length, length);
        }
        return padded;
    }

    /** As long as the prime. The JDK refuses the values that would make it guessable, such as 0, 1 and p - 1. */
    byte[] sharedSecret(byte[] peerValue) throws DhchapException {
        if (peerValue.length > valueBytes) {
            throw new DhchapException(Reason.INCORRECT_PAYLOAD, "its Diffie-Hellman value is too long for the group");
        }
        if (pair == null) {
            return peerValue;
        }
        DHParameterSpec group = ((DHPublicKey) pair.getPublic()).getParams();
        try {
            KeyAgreement agreement = KeyAgreement.getInstance(ALGORITHM);
            agreement.init(pair.getPrivate());
            DHPublicKeySpec peer = new DHPublicKeySpec(new BigInteger(1, peerValue), group.getP(), group.getG());
            agreement.doPhase(KeyFactory.getInstance(ALGORITHM).generatePublic(peer), true);
            return agreement.generateSecret();
        } catch (GeneralSecurityException _) {
            throw new DhchapException(Reason.INCORRECT_PAYLOAD, "its Diffie-Hellman value is not valid");
        }
    }

    private static KeyPair generate(BigInteger prime) {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance(ALGORITHM);
            generator.initialize(new DHParameterSpec(prime, BigInteger.TWO, EXPONENT_BITS));
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java runtime lacks Diffie-Hellman", e);
        }
    }
}
