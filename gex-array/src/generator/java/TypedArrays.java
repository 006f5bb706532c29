import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Writes the class for each element type from {@code src/template/TypedArray.java.in}, into the folder that is its
 * argument. A word between dollar signs in the template is replaced with what it stands for in each type.
 */
public final class TypedArrays {
    private static final List<String> WORDS = """
            Type      | Long           | Int               | Double                            | Float
            type      | long           | int               | double                            | float
            Box       | Long           | Integer           | Double                            | Float
            DATA_TYPE | I64            | I32               | DOUBLE                            | FLOAT
            wide      | long           | long              | double                            | double
            WIDE_TYPE | I64            | I64               | DOUBLE                            | DOUBLE
            shift     | 0              | 0                 | 32                                | 0
            toBits    | value          | value             | Double.doubleToRawLongBits(value) | Float.floatToRawIntBits(value)
            fromBits  | bits           | (int) bits        | Double.longBitsToDouble(bits)     | Float.intBitsToFloat((int) bits)
            lowest    | Long.MIN_VALUE | Integer.MIN_VALUE | Double.NEGATIVE_INFINITY          | Float.NEGATIVE_INFINITY
            highest   | Long.MAX_VALUE | Integer.MAX_VALUE | Double.POSITIVE_INFINITY          | Float.POSITIVE_INFINITY
            """.lines().toList();

    private TypedArrays() {}

    public static void main(String[] args) throws IOException {
        String template = Files.readString(Path.of("src/template/TypedArray.java.in"));
        Path folder = Files.createDirectories(Path.of(args[0], "dev/gex/array"));
        List<String[]> table = WORDS.stream().map(line -> line.split(" +\\| ")).toList();
        for (int type = 1; type < table.get(0).length; type++) {
            String source = template;
            for (String[] word : table) {
                source = source.replace("$" + word[0] + "$", word[type]);
            }
            Path file = folder.resolve(table.get(0)[type] + "Array.java");
            // An unchanged file keeps its time, so that nothing is compiled again.
            if (!Files.exists(file) || !Files.readString(file).equals(source)) {
                Files.writeString(file, source);
            }
        }
    }
}
