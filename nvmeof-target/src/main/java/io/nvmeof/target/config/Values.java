package io.nvmeof.target.config;

import io.nvmeof.target.auth.DhchapGroup;
import io.nvmeof.target.auth.DhchapHash;
import io.nvmeof.target.auth.DhchapKey;
import io.nvmeof.target.config.document.Node;
import io.nvmeof.target.control.AnaStates;
import io.nvmeof.target.control.HostRule;
import io.nvmeof.target.control.Subsystem;
import io.nvmeof.target.spec.Nqn;
import java.util.HexFormat;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The values that our own files and nvmetcli's have in common. */
final class Values {
    private static final Pattern HEX_128 =
            Pattern.compile("(?i)(?:urn:uuid:|eui\\.|uuid\\.|0x)?(\\p{XDigit}{16})(\\p{XDigit}{16})");
    private static final UUID ZERO = new UUID(0, 0);

    private Values() {}

    static String nqn(Node node) {
        return node.as(text -> Nqn.check(text.strip()));
    }

    static String serial(Node node) {
        if (node.text().isBlank()) {
            throw node.error("cannot be blank");
        }
        return node.as(text -> Subsystem.checkSerial(text.strip()));
    }

    static String model(Node node) {
        return node.as(text -> Subsystem.checkModel(text.strip()));
    }

    static int nsid(Node node) {
        return node.integer(1, Subsystem.MAX_NAMESPACES);
    }

    static int portId(Node node) {
        return node.integer(0, PortConfig.MAX_ID);
    }

    static int anaGroup(Node node) {
        return node.integer(1, AnaStates.MAX_GROUPS);
    }

    /** A UUID or an NGUID. Null if there is none, which all zeros also mean. */
    static @Nullable UUID identifier(Node node) {
        if (!node.isPresent()) {
            return null;
        }
        Matcher halves = HEX_128.matcher(node.text().replaceAll("[-{}\\s]", ""));
        if (!halves.matches()) {
            throw node.error("needs 32 hexadecimal digits, such as 6f1c2a9e-83b4-4d57-a0c1-52e97b3d48fa");
        }
        UUID value = new UUID(
                HexFormat.fromHexDigitsToLong(halves.group(1)), HexFormat.fromHexDigitsToLong(halves.group(2)));
        return value.equals(ZERO) ? null : value;
    }

    static String key(Node node) {
        node.as(DhchapKey::parse);
        return node.text().strip();
    }

    /** For keys whose absence turns authentication off: a template's unset variable must not do that unnoticed. */
    static void refuseBlank(Node node, String... keys) {
        for (String key : keys) {
            if (node.has(key) && !node.get(key).isPresent()) {
                throw node.get(key).error("is blank; give it a value, or leave it out to do without");
            }
        }
    }

    static String hash(Node node) {
        return node.as(DhchapHash::parse).name().toLowerCase(Locale.ROOT);
    }

    static String group(Node node) {
        return node.as(DhchapGroup::parse).name().toLowerCase(Locale.ROOT);
    }

    static HostRule host(Node node, HostRule rule) {
        if (rule.hostKey() == null && rule.controllerKey() != null) {
            throw node.error("a controller key needs a key for the host as well");
        }
        return rule;
    }
}
