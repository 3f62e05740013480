package io.nvmeof.rdma.link.cable;

/**
 * Ethernet's RS(544,514) forward error correction, against bit errors that are independent. Its parity is paid for by a
 * faster signal, so it costs time but no rate.
 *
 * @param interleave how many codewords are sent mixed together, and are discarded together if one is beyond repair
 */
public record Fec(int interleave) {
    public static final Fec NONE = new Fec(0);

    private static final int SYMBOL_BITS = 10;
    private static final int SYMBOLS = 544;
    private static final int DATA_SYMBOLS = 514;
    private static final int CORRECTABLE_SYMBOLS = (SYMBOLS - DATA_SYMBOLS) / 2;

    /** The data symbols hold twenty blocks of 257 bits, each for 32 bytes on the wire. */
    private static final int WIRE_BYTES = 640;

    private static final int PREAMBLE_BYTES = 8;
    private static final double NS_PER_SECOND = 1e9;
    private static final double TWO_CODEWORDS_FROM = 200e9;
    private static final double FOUR_CODEWORDS_FROM = 800e9;

    /** As Ethernet interleaves at this rate. */
    public static Fec at(double bitsPerSecond) {
        if (bitsPerSecond >= FOUR_CODEWORDS_FROM) {
            return new Fec(4);
        }
        return new Fec(bitsPerSecond >= TWO_CODEWORDS_FROM ? 2 : 1);
    }

    /** How long a receiver waits for whole codewords, before it can begin to decode them. */
    public long gatheringNs(double bitsPerSecond) {
        return Math.round(interleave * WIRE_BYTES * Byte.SIZE * NS_PER_SECOND / bitsPerSecond);
    }

    /** The logarithm of the chance that one byte more of a frame arrives intact, at this raw bit error rate. */
    double logOfByteSurvival(double bitErrorRate) {
        return interleave == 0
                ? Byte.SIZE * StrictMath.log1p(-bitErrorRate)
                : StrictMath.log1p(-codewordLossRate(bitErrorRate)) / WIRE_BYTES;
    }

    /** The bytes whose fate a frame shares. On average it touches one group of codewords more than it would fill. */
    int exposedBytes(int frameBytes) {
        return interleave == 0 ? frameBytes : PREAMBLE_BYTES + frameBytes + interleave * WIRE_BYTES;
    }

    /** The binomial tail, added up term by term, since one minus the rest would round to nothing. */
    private static double codewordLossRate(double bitErrorRate) {
        double logOfRight = SYMBOL_BITS * StrictMath.log1p(-bitErrorRate);
        double wrong = -StrictMath.expm1(logOfRight);
        if (wrong == 0 || wrong == 1) {
            return wrong;
        }
        double tail = 0;
        double logOfWays = 0;
        for (int errors = 1; errors <= SYMBOLS; errors++) {
            logOfWays += StrictMath.log((SYMBOLS - errors + 1.0) / errors);
            if (errors > CORRECTABLE_SYMBOLS) {
                tail += StrictMath.exp(logOfWays + errors * StrictMath.log(wrong) + (SYMBOLS - errors) * logOfRight);
            }
        }
        return Math.min(1, tail);
    }
}
