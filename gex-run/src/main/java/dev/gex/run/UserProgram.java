package dev.gex.run;

import dev.gex.run.host.JvmOptions;
import dev.gex.run.protocol.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;

/** The program named on the command line: a class, a jar or a source file. */
final class UserProgram {
    private final String name;
    private final List<String> arguments;
    private final ClassPath classPath;
    private final String mainClass;
    private final List<String> compilerOptions;

    /** Makes the checks that are quick. Compiling is left to {@link #prepare}. */
    UserProgram(String name, List<String> arguments, ClassPath givenPath, JvmOptions jvmOptions) {
        this.name = name;
        this.arguments = arguments;
        this.compilerOptions = jvmOptions.forCompiler();
        ClassPath userPath =
                jvmOptions.classPaths().stream().map(ClassPath::parse).reduce(givenPath, ClassPath::plus);
        boolean isJar = name.endsWith(".jar");
        if ((isJar || isSource()) && !Files.isRegularFile(Path.of(name))) {
            throw new UsageException("there is no file " + name);
        }
        if (isSource() && ModuleLayer.boot().findModule("jdk.compiler").isEmpty()) {
            throw new UsageException(
                    "running %s takes a JDK, and %s has no compiler".formatted(name, System.getProperty("java.home")));
        }
        this.mainClass = isJar ? mainClassOfJar(name) : name;
        this.classPath =
                ClassPath.ofLauncher().withUsers(isJar ? ClassPath.parse(name).plus(userPath) : userPath);
    }

    ClassPath classPath() {
        return classPath;
    }

    /** Compiles the program, if it needs that. */
    Program prepare() {
        if (!isSource()) {
            return new Program(mainClass, arguments, JvmOptions.usersEnvironment(), Map.of());
        }
        SourceFile source = SourceFile.compile(Path.of(name), classPath, compilerOptions);
        return new Program(source.mainClass(), arguments, JvmOptions.usersEnvironment(), source.classes());
    }

    private boolean isSource() {
        return name.endsWith(".java");
    }

    private static String mainClassOfJar(String name) {
        try (JarFile jar = new JarFile(name)) {
            Manifest manifest = jar.getManifest();
            String mainClass =
                    manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
            if (mainClass == null) {
                throw new UsageException(
                        "%s names no Main-Class; give it with -cp, and then the class".formatted(name));
            }
            return mainClass.strip();
        } catch (IOException e) {
            throw new UsageException("cannot read %s as a jar: %s".formatted(name, e.getMessage()));
        }
    }
}
