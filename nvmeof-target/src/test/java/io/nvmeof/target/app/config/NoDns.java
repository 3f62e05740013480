package io.nvmeof.target.app.config;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.stream.Stream;

/** The tests' resolver. It can be told to know no name, so that names which a fuzzer makes up stay on this machine. */
public final class NoDns extends InetAddressResolverProvider {
    private static volatile boolean knowsNoName;

    /** Throws if this is not the resolver in use. */
    static void begin() {
        if (NoDns.class.getResource("/META-INF/services/" + InetAddressResolverProvider.class.getName()) == null) {
            throw new IllegalStateException("the test resources are not on the class path");
        }
        knowsNoName = true;
    }

    static void end() {
        knowsNoName = false;
    }

    @Override
    public InetAddressResolver get(Configuration configuration) {
        return new InetAddressResolver() {
            @Override
            public Stream<InetAddress> lookupByName(String host, LookupPolicy policy) throws UnknownHostException {
                return resolver(configuration).lookupByName(host, policy);
            }

            @Override
            public String lookupByAddress(byte[] address) throws UnknownHostException {
                return resolver(configuration).lookupByAddress(address);
            }
        };
    }

    @Override
    public String name() {
        return "tests";
    }

    private static InetAddressResolver resolver(Configuration configuration) throws UnknownHostException {
        if (knowsNoName) {
            throw new UnknownHostException();
        }
        return configuration.builtinResolver();
    }
}
