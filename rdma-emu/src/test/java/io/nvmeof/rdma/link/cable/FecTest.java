package io.nvmeof.rdma.link.cable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FecTest {
    /** From the binomial distribution in exact fractions. A raw 2.4e-4 is the limit that optics are specified for. */
    @ParameterizedTest
    @CsvSource({
        "100e9, 2.4e-4, 9.069e-13",
        "400e9, 2.4e-4, 1.722e-12",
        "800e9, 2.4e-4, 3.352e-12",
        "100e9, 1e-6, 2.491e-50",
        "100e9, 1e-3, 1.702e-4"
    })
    void theShortestFramesAreLostAsOftenAsTheirCodewords(double bitsPerSecond, double raw, double lossRate) {
        assertThat(lossRate(Fec.at(bitsPerSecond), raw, 64)).isCloseTo(lossRate, withinPercentage(0.1));
    }

    @Test
    void aPerfectCableLosesNothingAndAHopelessOneAll() {
        assertThat(lossRate(new Fec(2), 0, 64)).isCloseTo(0, withinPercentage(0));
        assertThat(lossRate(new Fec(2), 0.5, 64)).isBetween(0.999_999, 1.0);
        assertThat(lossRate(new Fec(2), 1, 64)).isOne();
    }

    /** Flips bits, counts the wrong symbols of each codeword, and lays frames end to end over the codewords. */
    @Test
    void theFormulaAgreesWithFlippingBits() {
        double raw = 1.6e-3;
        int codewords = 200_000;
        SplittableRandom random = new SplittableRandom(1);
        int[] wrongSymbols = new int[codewords];
        long lastSymbol = -1;
        for (long bit = 0;
                bit < codewords * 5440L;
                bit += 1 + (long) (Math.log(random.nextDouble()) / Math.log1p(-raw))) {
            wrongSymbols[(int) (bit / 5440)] += bit / 10 == lastSymbol ? 0 : 1;
            lastSymbol = bit / 10;
        }
        int frames = codewords * 640 / 1106;
        long lost = IntStream.range(0, frames)
                .filter(frame -> IntStream.rangeClosed(frame * 1106 / 1280, (frame * 1106 + 1093) / 1280)
                        .anyMatch(pair -> wrongSymbols[2 * pair] > 15 || wrongSymbols[2 * pair + 1] > 15))
                .count();
        assertThat(lossRate(new Fec(2), raw, 1086)).isCloseTo((double) lost / frames, withinPercentage(5));
    }

    private static double lossRate(Fec fec, double raw, int frameBytes) {
        CableFaults faults = new CableFaults(raw, fec, 0, 0, List.of(), List.of());
        Cable cable = new Cable(new CableSpec(100e9, 0, 0, 9000, faults), new SplittableRandom(1));
        return -Math.expm1(cable.logOfSurvival(frameBytes));
    }
}
