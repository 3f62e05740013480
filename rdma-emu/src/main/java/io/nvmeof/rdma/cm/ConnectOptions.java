package io.nvmeof.rdma.cm;

import io.nvmeof.rdma.PathMtu;
import io.nvmeof.rdma.verbs.RetryPolicy;
import java.time.Duration;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/**
 * What the connecting side asks for.
 *
 * @param privateData up to 56 bytes for the peer's application
 * @param maxMtu the path MTU, unless the route carries only a smaller one
 * @param trafficClass the IP header's byte of DSCP and ECN bits, for both directions
 * @param timeout how long to wait for an answer, repeating the request meanwhile
 */
public record ConnectOptions(
        DirectBuffer privateData, PathMtu maxMtu, int trafficClass, RetryPolicy retry, Duration timeout) {

    public static final ConnectOptions DEFAULT = new ConnectOptions(
            new UnsafeBuffer(new byte[0]), PathMtu.MTU_4096, 0, RetryPolicy.DEFAULT, Duration.ofSeconds(5));

    public ConnectOptions withPrivateData(DirectBuffer data) {
        return new ConnectOptions(data, maxMtu, trafficClass, retry, timeout);
    }

    public ConnectOptions withMaxMtu(PathMtu mtu) {
        return new ConnectOptions(privateData, mtu, trafficClass, retry, timeout);
    }

    public ConnectOptions withTrafficClass(int newTrafficClass) {
        return new ConnectOptions(privateData, maxMtu, newTrafficClass, retry, timeout);
    }

    public ConnectOptions withRetry(RetryPolicy policy) {
        return new ConnectOptions(privateData, maxMtu, trafficClass, policy, timeout);
    }

    public ConnectOptions withTimeout(Duration newTimeout) {
        return new ConnectOptions(privateData, maxMtu, trafficClass, retry, newTimeout);
    }
}
