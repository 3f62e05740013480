package io.nvmeof.target.config;

import io.nvmeof.target.config.document.Node;
import io.nvmeof.target.control.AnaStates;
import io.nvmeof.target.control.HostRule;
import io.nvmeof.target.spec.AnaState;
import io.nvmeof.target.spec.Endpoint;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what {@code nvmetcli save} writes. Its keys vary with the kernel, so an unknown one is only a warning. */
final class NvmetcliReader {
    /** Linux serves a regular file in the blocks of its file system, up to this. Hosts' data depends on it. */
    private static final int FILE_BLOCK_BYTES = 4096;

    private static final int MAX_PORT_NUMBER = 0xFFFF;

    /** What Linux has for the settings that have no counterpart here, when nobody has set them. */
    private static final Map<String, List<String>> UNSET = Map.of(
            "cntlid_min", List.of("1"),
            "cntlid_max", List.of("65519"),
            "qid_max", List.of("128"),
            "ieee_oui", List.of("0x000000"),
            "inline_data_size", List.of("-1"),
            "max_queue_size", List.of("-1"));

    private static final List<String> TOP_KEYS = List.of("hosts", "ports", "subsystems");
    private static final List<String> OFF = List.of("", "0", "none", "not specified", "not required");

    private final Origins origins;
    private final Map<String, List<Node>> warnings = new LinkedHashMap<>();
    private final Map<String, List<Integer>> portsBySubsystem = new HashMap<>();
    private final Set<Integer> usedAnaGroups = new HashSet<>();

    NvmetcliReader(Origins origins) {
        this.origins = origins;
    }

    static boolean recognises(Node root) {
        if (ConfigReader.hasTopKeyBesides(root, TOP_KEYS)) {
            return false;
        }
        List<Node> subsystems = root.get("subsystems").list();
        List<Node> ports = root.get("ports").list();
        return (TOP_KEYS.stream().allMatch(root::has) && subsystems.isEmpty() && ports.isEmpty())
                || anyHas(subsystems, "attr")
                || anyHas(ports, "addr")
                || anyHas(root.get("hosts").list(), "dhchap");
    }

    TargetConfig read(Node root) {
        ignoreOthers(root, TOP_KEYS.toArray(String[]::new));
        TargetConfig config = TargetConfig.empty(ProcessConfig.DEFAULT);
        config = ConfigReader.addAll(config, root.get("hosts"), (before, item) -> before.plus(host(item)));
        config = ConfigReader.addAll(config, root.get("subsystems"), (before, item) -> before.plus(subsystem(item)));
        config = ConfigReader.addAll(config, root.get("ports"), this::plusPort);
        return config.withSubsystems(
                config.subsystems().stream().map(this::withPorts).toList());
    }

    /** One line for each kind of thing that was not honoured, at the first place where it occurs. */
    List<String> warnings() {
        List<String> lines = new ArrayList<>();
        warnings.forEach((message, places) -> {
            String others = places.size() == 1 ? "" : " (and " + (places.size() - 1) + " more like it)";
            lines.add(places.getFirst().describe(message + others));
        });
        return lines;
    }

    private HostRule host(Node node) {
        Node dhchap = ignoreOthers(node, "nqn", "dhchap").get("dhchap");
        ignoreOthers(dhchap, "key", "ctrl_key", "hash", "dhgroup");
        return Values.host(
                node,
                new HostRule(
                        Values.nqn(node.get("nqn")),
                        ifSet(dhchap.get("key"), Values::key),
                        ifSet(dhchap.get("ctrl_key"), Values::key),
                        ifSet(dhchap.get("hash"), Values::hash),
                        ifSet(dhchap.get("dhgroup"), Values::group)));
    }

    private SubsystemConfig subsystem(Node node) {
        ignoreOthers(node, "nqn", "attr", "allowed_hosts", "namespaces", "passthru");
        Node attr = ignoreOthers(node.get("attr"), "allow_any_host", "serial", "model");
        for (Node passthru : node.get("passthru").list()) {
            if (passthru.get("enable").or(Node::bool, false)) {
                warn(passthru, "passthru is not supported, so the subsystem lacks that controller's namespaces");
            }
        }
        SubsystemConfig subsystem = new SubsystemConfig(
                Values.nqn(node.get("nqn")),
                ifSet(attr.get("serial"), Values::serial),
                attr.get("model").orNull(Values::model),
                Access.of(attr.get("allow_any_host").or(Node::bool, false)),
                node.get("allowed_hosts").list().stream().map(Values::nqn).toList(),
                null,
                List.of());
        return ConfigReader.addAll(subsystem, node.get("namespaces"), this::plusNamespace);
    }

    private SubsystemConfig plusNamespace(SubsystemConfig subsystem, Node node) {
        if (!node.get("enable").or(Node::bool, false)) {
            warn(node, "the namespace is not enabled, so it is left out");
            return subsystem;
        }
        ignoreOthers(node, "nsid", "enable", "device", "ana", "ana_grpid", "resv");
        Node device = ignoreOthers(node.get("device"), "path", "uuid", "nguid");
        if (!node.get("resv").get("enable").or(Node::bool, true)) {
            warn(node.get("resv"), "reservations cannot be turned off");
        }
        int group = node.get("ana_grpid")
                .or(Values::anaGroup, node.get("ana").get("grpid").or(Values::anaGroup, AnaStates.DEFAULT_GROUP));
        usedAnaGroups.add(group);
        Path path = origins.imagePath(device.get("path"));
        return subsystem.plus(new NamespaceConfig(
                Values.nsid(node.get("nsid")),
                NamespaceConfig.Backend.AUTO,
                path,
                null,
                Files.isRegularFile(path) ? Integer.valueOf(FILE_BLOCK_BYTES) : null,
                false,
                Values.identifier(device.get("uuid")),
                Values.identifier(device.get("nguid")),
                group));
    }

    private TargetConfig plusPort(TargetConfig config, Node node) {
        ignoreOthers(node, "portid", "addr", "subsystems", "ana_groups", "referrals");
        Endpoint endpoint = endpoint(node.get("addr"), "port");
        if (endpoint == null) {
            return config;
        }
        int id = Values.portId(node.get("portid"));
        origins.notePort(endpoint, node.get("addr"));
        for (Node exported : node.get("subsystems").list()) {
            String nqn = exported.as(name -> config.subsystem(name.strip()).nqn());
            portsBySubsystem.computeIfAbsent(nqn, _ -> new ArrayList<>()).add(id);
        }
        TargetConfig grown = config.plus(new PortConfig(id, endpoint, anaStates(node.get("ana_groups"))));
        return ConfigReader.addAll(grown, node.get("referrals"), (before, item) -> plusReferral(before, item, id));
    }

    /** On Linux, a group that a port does not list is inaccessible there, except the first. */
    private Map<Integer, AnaState> anaStates(Node groups) {
        Map<Integer, AnaState> states = new HashMap<>();
        usedAnaGroups.forEach(group -> states.put(group, AnaState.INACCESSIBLE));
        states.remove(AnaStates.DEFAULT_GROUP);
        for (Node group : groups.list()) {
            states.put(
                    Values.anaGroup(group.get("grpid")),
                    group.get("ana").get("state").keyword(AnaState.class));
        }
        return states;
    }

    private TargetConfig plusReferral(TargetConfig config, Node node, int portId) {
        if (!node.get("enable").or(Node::bool, false)) {
            warn(node, "the referral is not enabled, so it is left out");
            return config;
        }
        Node addr = ignoreOthers(node, "name", "enable", "addr").get("addr");
        Endpoint endpoint = endpoint(addr, "referral");
        if (endpoint == null) {
            return config;
        }
        // Linux names referrals within a port.
        String name = node.get("name").text() + "@" + portId;
        return config.plus(
                new ReferralConfig(name, endpoint, addr.get("portid").or(Values::portId, 0), List.of(portId)));
    }

    /** Null if it cannot be served as it is meant. */
    private @Nullable Endpoint endpoint(Node addr, String noun) {
        String transport = choice(addr.get("trtype"), "tcp", "rdma", "fc", "loop", "pci");
        if (!transport.equals("tcp") && !transport.equals("rdma")) {
            warn(addr.get("trtype"), "only tcp and rdma are supported, so the " + noun + " is left out");
            return null;
        }
        boolean usesTls = word(addr.get("tsas")).startsWith("tls");
        String requirement = choice(addr.get("treq"), "required", "not required", "not specified");
        if (requirement.equals("required") || (usesTls && !requirement.equals("not required"))) {
            warn(addr, "TLS is not supported, so the " + noun + " that requires it is left out");
            return null;
        }
        if (usesTls) {
            warn(addr.get("tsas"), "TLS is not supported, so the " + noun + " works only without it");
        }
        ignoreOthers(addr, "trtype", "adrfam", "traddr", "trsvcid", "treq", "tsas", "portid");
        Integer number = ifSet(addr.get("trsvcid"), service -> service.integer(0, MAX_PORT_NUMBER));
        return addr.get("traddr").as(address -> {
            String host = address.contains(":") ? "[" + address.strip() + "]" : address.strip();
            return Endpoint.parse(transport + "://" + host + (number == null ? "" : ":" + number));
        });
    }

    private SubsystemConfig withPorts(SubsystemConfig subsystem) {
        return subsystem.withPorts(portsBySubsystem.getOrDefault(subsystem.nqn(), List.of()));
    }

    /** Warns of every other setting that somebody has set. */
    private Node ignoreOthers(Node node, String... honoured) {
        node.otherKeys(honoured).forEach((key, other) -> {
            if (other.isMapping()) {
                ignoreOthers(other);
            } else if (other.isList()
                    ? !other.list().isEmpty()
                    : !UNSET.getOrDefault(key, OFF).contains(word(other))) {
                warn(other, "'" + key + "' is not supported, and is ignored");
            }
        });
        return node;
    }

    private void warn(Node place, String message) {
        warnings.computeIfAbsent(message, _ -> new ArrayList<>()).add(place);
    }

    private static <T> @Nullable T ifSet(Node node, Function<Node, T> accessor) {
        return word(node).isEmpty() || word(node).equals("none") ? null : accessor.apply(node);
    }

    private static String choice(Node node, String... words) {
        return word(node).isEmpty() ? "" : node.keyword(List.of(words));
    }

    private static String word(Node node) {
        return node.or(Node::text, "").strip().toLowerCase(Locale.ROOT);
    }

    private static boolean anyHas(List<Node> items, String key) {
        return items.stream().anyMatch(item -> item.isMapping() && item.has(key));
    }
}
