package io.nvmeof.target.app.cli.ctl;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.nvmeof.target.app.config.SecretFile;
import io.nvmeof.target.document.Documents;
import io.nvmeof.target.lab.capture.FileKind;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/**
 * One verb of {@code ctl}, which is one request to the API.
 *
 * @param route the method and the path, whose names in braces are the verb's first arguments
 * @param download what the reply is, if it is to be saved in the file that the only argument names
 * @param columns the keys of the reply to show, if not the noun's; none for a reply that is no table
 */
record CtlVerb(
        String name,
        String description,
        String route,
        List<Field> fields,
        @Nullable String columns,
        @Nullable FileKind download) {
    enum Kind {
        ARGUMENT,
        OPTIONAL_ARGUMENT,
        TEXT,
        /** Apart by commas. */
        LIST,
        FLAG,
        /** True if it has no value. */
        BOOLEAN,
        /** Read from a file, since other users can see a command line. */
        SECRET
    }

    /** A key of the request's body. */
    record Field(Kind kind, String key, String label, String description) {
        String option() {
            return "--" + key + (kind == Kind.SECRET ? "-file" : "");
        }

        boolean isArgument() {
            return kind == Kind.ARGUMENT || kind == Kind.OPTIONAL_ARGUMENT;
        }
    }

    private static final Pattern PLACEHOLDER = Pattern.compile("\\{(\\w+)}");

    CtlVerb(String name, String description, String route, Field... fields) {
        this(name, description, route, List.of(fields));
    }

    CtlVerb(String name, String description, String route, List<Field> fields) {
        this(name, description, route, fields, null, null);
    }

    CtlVerb showing(String ownColumns) {
        return new CtlVerb(name, description, route, fields, ownColumns, download);
    }

    String method() {
        return route.substring(0, route.indexOf(' '));
    }

    CommandSpec describe(CommandSpec spec) {
        spec.name(name).usageMessage().description(description).sortOptions(false);
        PLACEHOLDER
                .matcher(route)
                .results()
                .forEach(part -> addArgument(spec, part.group(1).toUpperCase(Locale.ROOT), "", true));
        for (Field field : fields) {
            if (field.isArgument()) {
                addArgument(spec, field.label(), field.description(), field.kind() == Kind.ARGUMENT);
            } else {
                OptionSpec.Builder option = OptionSpec.builder(field.option()).description(field.description());
                if (field.kind() == Kind.BOOLEAN) {
                    option.arity("0..1").fallbackValue("true");
                }
                spec.addOption((field.kind() == Kind.FLAG
                                ? option.type(boolean.class)
                                : option.type(String.class).paramLabel(field.label()))
                        .build());
            }
        }
        return spec;
    }

    String path(CommandSpec given) {
        Iterator<PositionalParamSpec> arguments = given.positionalParameters().iterator();
        return PLACEHOLDER
                .matcher(route.substring(route.indexOf(' ') + 1))
                .replaceAll(_ -> URLEncoder.encode(arguments.next().<String>getValue(), StandardCharsets.UTF_8)
                        .replace("+", "%20"));
    }

    /** Values go as they were typed, since the target reads text as it does in a file. An empty one is null. */
    ObjectNode body(CommandSpec given) throws IOException {
        ObjectNode body = Documents.object();
        int position = (int) PLACEHOLDER.matcher(route).results().count();
        for (Field field : fields) {
            ArgSpec source = field.isArgument()
                    ? given.positionalParameters().get(position++)
                    : given.findOption(field.option());
            if (source.originalStringValues().isEmpty()) {
                continue;
            }
            Object value = source.getValue();
            String text = String.valueOf(value);
            if (text.isEmpty()) {
                body.putNull(field.key());
            } else if (field.kind() == Kind.LIST) {
                ArrayNode items = body.putArray(field.key());
                Stream.of(text.split(",", -1)).forEach(items::add);
            } else {
                body.put(field.key(), field.kind() == Kind.SECRET ? SecretFile.read(Path.of(text)) : text);
            }
        }
        return body;
    }

    private static void addArgument(CommandSpec spec, String label, String description, boolean required) {
        spec.addPositional(PositionalParamSpec.builder()
                .index(String.valueOf(spec.positionalParameters().size()))
                .arity(required ? "1" : "0..1")
                .required(required)
                .type(String.class)
                .paramLabel(label)
                .description(description)
                .build());
    }
}
