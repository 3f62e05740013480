package io.nvmeof.rdma.link.simulated;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.link.cable.CableFaults;
import io.nvmeof.rdma.link.cable.CableSpec;
import java.time.Duration;
import java.util.List;

/**
 * What a {@link SimulatedNetwork} does to packets. Each probability applies to every packet on its own.
 *
 * @param delay the time from sender to receiver
 * @param reordering the probability that a packet takes up to four times as long, and so is overtaken
 * @param corruption the probability that one bit of a packet is flipped
 * @param maxPayloadBytes larger packets vanish, as behind a switch with a small MTU
 */
public record Impairments(
        Duration delay, double loss, double duplication, double reordering, double corruption, int maxPayloadBytes) {

    /** A faultless network with a delay of 10 µs. */
    public static final Impairments NONE =
            new Impairments(Duration.ofNanos(10_000), 0, 0, 0, 0, PathMtu.MTU_4096.bytes());

    public Impairments {
        if (!delay.isPositive()) {
            throw new IllegalArgumentException("the delay must be positive, or time would stand still");
        }
        for (double probability : new double[] {loss, duplication, reordering, corruption}) {
            if (!(probability >= 0 && probability <= 1)) {
                throw new IllegalArgumentException("a probability goes from 0 to 1, not " + probability);
            }
        }
    }

    public Impairments withDelay(Duration newDelay) {
        return new Impairments(newDelay, loss, duplication, reordering, corruption, maxPayloadBytes);
    }

    public Impairments withLoss(double probability) {
        return new Impairments(delay, probability, duplication, reordering, corruption, maxPayloadBytes);
    }

    public Impairments withDuplication(double probability) {
        return new Impairments(delay, loss, probability, reordering, corruption, maxPayloadBytes);
    }

    public Impairments withReordering(double probability) {
        return new Impairments(delay, loss, duplication, probability, corruption, maxPayloadBytes);
    }

    public Impairments withCorruption(double probability) {
        return new Impairments(delay, loss, duplication, reordering, probability, maxPayloadBytes);
    }

    public Impairments withMaxPayloadBytes(int bytes) {
        return new Impairments(delay, loss, duplication, reordering, corruption, bytes);
    }

    CableSpec toCable() {
        CableFaults faults = new CableFaults(0, loss, reordering, List.of(), List.of());
        return new CableSpec(CableSpec.UNLIMITED_RATE, delay.toNanos(), 0, Integer.MAX_VALUE, faults);
    }
}
