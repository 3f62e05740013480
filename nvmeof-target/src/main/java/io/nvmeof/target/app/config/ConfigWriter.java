package io.nvmeof.target.app.config;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.target.document.Spelling;
import io.nvmeof.target.fault.FaultKey;
import io.nvmeof.target.fault.FaultRule;
import io.nvmeof.target.server.model.ControllerOptions;
import io.nvmeof.target.server.model.DiscoveryScope;
import io.nvmeof.target.server.model.HostAccess;
import io.nvmeof.target.server.model.HostRule;
import io.nvmeof.target.server.model.Limits;
import io.nvmeof.target.server.model.NamespaceConfig;
import io.nvmeof.target.server.model.SubsystemConfig;
import java.math.BigDecimal;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Turns the model into the trees that {@link ConfigReader} and {@link EntryReader} read. */
public final class ConfigWriter {
    /** For replies of the API, which say only whether there is a key. */
    public static final ConfigWriter WITHOUT_SECRETS = new ConfigWriter(null);

    private static final String HIDDEN = "(hidden)";

    private final @Nullable Path savedIn;

    /** For a file in this folder, with secrets. */
    ConfigWriter(@Nullable Path savedIn) {
        this.savedIn = savedIn;
    }

    public ObjectNode write(TargetConfig config) {
        ObjectNode root = object().put("version", ConfigReader.VERSION);
        writeProcess(root, config.process());
        root.putArray("ports").addAll(config.ports().stream().map(this::write).toList());
        root.putArray("hosts").addAll(config.hosts().stream().map(this::write).toList());
        root.putArray("subsystems")
                .addAll(config.subsystems().stream().map(this::write).toList());
        root.putArray("referrals")
                .addAll(config.referrals().stream().map(this::write).toList());
        root.putArray("faults").addAll(config.faults().stream().map(this::write).toList());
        return root;
    }

    public ObjectNode write(FaultRule rule) {
        ObjectNode node = object();
        rule.toText().forEach(node::put);
        for (FaultKey<?> key : FaultKey.ALL) {
            Object value = rule.get(key);
            if (value instanceof Boolean flag) {
                node.put(key.name(), flag);
            } else if (value instanceof Number number && key != FaultKey.STATUS) {
                node.put(key.name(), new BigDecimal(number.toString()));
            }
        }
        return node;
    }

    public ObjectNode write(SubsystemConfig subsystem) {
        ObjectNode node = object().put("nqn", subsystem.nqn());
        putText(node, "serial", subsystem.serial());
        putText(node, "model", subsystem.model());
        writeControllers(node, subsystem.controllers());
        // Either key, even an empty list, would be read back as a choice.
        if (subsystem.access() != HostAccess.NOT_CHOSEN) {
            node.put("allow-any-host", subsystem.allowAnyHost());
            ArrayNode hosts = node.putArray("allowed-hosts");
            subsystem.allowedHosts().forEach(hosts::add);
        }
        putPorts(node, subsystem.ports());
        node.putArray("namespaces")
                .addAll(subsystem.namespaces().stream().map(this::write).toList());
        return node;
    }

    public ObjectNode write(NamespaceConfig namespace) {
        ObjectNode node = object().put("nsid", Integer.toUnsignedLong(namespace.nsid()))
                .put("backend", Spelling.of(namespace.backend()));
        putPath(node, "path", namespace.path());
        if (namespace.format() != ImageOptions.Format.AUTO) {
            node.put("format", Spelling.of(namespace.format()));
        }
        // In a file, the size of an image would ask for a blank one wherever it is missing.
        if (namespace.sizeBytes() != null && (savedIn == null || namespace.path() == null)) {
            node.put("size", namespace.sizeBytes());
        }
        if (namespace.blockBytes() != null) {
            node.put("block-size", namespace.blockBytes());
        }
        putIdentifier(node, "uuid", namespace.uuid());
        putIdentifier(node, "nguid", namespace.nguid());
        return node.put("read-only", namespace.readOnly()).put("ana-group", namespace.anaGroup());
    }

    public ObjectNode write(PortConfig port) {
        ObjectNode node =
                object().put("id", port.id()).put("listen", port.endpoint().toString());
        if (port.discovery() != DiscoveryScope.ALL_PATHS) {
            node.put("discovery", Spelling.of(port.discovery()));
        }
        ObjectNode ana = node.putObject("ana");
        port.anaStates().forEach((group, state) -> ana.put(group.toString(), Spelling.of(state)));
        return node;
    }

    public ObjectNode write(HostRule host) {
        ObjectNode node = object().put("nqn", host.nqn());
        putSecret(node, "key", host.hostKey());
        putSecret(node, "controller-key", host.controllerKey());
        putText(node, "hash", host.hash());
        putText(node, "dh-group", host.group());
        return node;
    }

    public ObjectNode write(ReferralConfig referral) {
        ObjectNode node = object().put("name", referral.name())
                .put("address", referral.endpoint().toString());
        putPorts(node.put("remote-port-id", referral.remotePortId()), referral.ports());
        return node;
    }

    private static void writeControllers(ObjectNode node, ControllerOptions options) {
        ControllerOptions usual = ControllerOptions.DEFAULT;
        putText(node, "firmware", options.firmware());
        putIfUnusual(node, "ieee-oui", options.ieeeOui(), usual.ieeeOui());
        putIfUnusual(node, "vendor-id", options.vendorId(), usual.vendorId());
        putIfUnusual(node, "subsystem-vendor-id", options.subsystemVendorId(), usual.subsystemVendorId());
        putIfUnusual(node, "min-controller-id", options.minId(), usual.minId());
        putIfUnusual(node, "max-controller-id", options.maxId(), usual.maxId());
        putIfUnusual(node, "max-io-queues", options.maxIoQueues(), usual.maxIoQueues());
    }

    private void writeProcess(ObjectNode root, ProcessConfig process) {
        root.put("reactors", process.reactors());
        root.putObject("udp")
                .put("socket-buffer", process.udp().socketBufferBytes())
                .put("offload", process.udp().offload());
        Limits limits = process.limits();
        ObjectNode written = root.putObject("limits")
                .put("queue-entries", limits.queueEntries())
                .put("io-queues-per-controller", limits.ioQueuesPerController())
                .put("queues", limits.queues());
        putNumber(written, "capsule-memory", limits.capsuleMemoryBytes());
        written.put("in-capsule-data", limits.inCapsuleBytes());
        putNumber(written, "buffer-memory", limits.bufferMemoryBytes());
        ObjectNode api = root.putObject("api");
        InetSocketAddress address = process.api().address();
        putText(api, "listen", address == null ? null : ApiConfig.formatAddress(address));
        putPath(api, "token-file", process.api().tokenFile());
        putPath(api, "data-folder", process.api().dataFolder());
        ArrayNode names = api.putArray("host-names");
        process.api().hostNames().forEach(names::add);
    }

    /** A path below the file's folder stays relative, so that the two can move together. */
    private void putPath(ObjectNode node, String key, @Nullable Path path) {
        if (path != null) {
            Path absolute = path.toAbsolutePath();
            boolean below = savedIn != null && absolute.startsWith(savedIn) && !absolute.equals(savedIn);
            int skipped = below ? requireNonNull(savedIn).getNameCount() : 0;
            putText(node, key, below ? absolute.subpath(skipped, absolute.getNameCount()) : absolute);
        }
    }

    private void putSecret(ObjectNode node, String key, @Nullable String secret) {
        putText(node, key, secret != null && savedIn == null ? HIDDEN : secret);
    }

    private static void putIfUnusual(ObjectNode node, String key, int value, int usual) {
        if (value != usual) {
            node.put(key, value);
        }
    }

    private static void putIdentifier(ObjectNode node, String key, @Nullable UUID identifier) {
        putText(node, key, NamespaceConfig.NO_IDENTIFIER.equals(identifier) ? Values.NO_IDENTIFIER : identifier);
    }

    private static void putText(ObjectNode node, String key, @Nullable Object value) {
        if (value != null) {
            node.put(key, value.toString());
        }
    }

    private static void putNumber(ObjectNode node, String key, @Nullable Long value) {
        if (value != null) {
            node.put(key, value);
        }
    }

    private static void putPorts(ObjectNode node, @Nullable List<Integer> ids) {
        if (ids != null) {
            ArrayNode ports = node.putArray("ports");
            ids.forEach(ports::add);
        }
    }

    private static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }
}
