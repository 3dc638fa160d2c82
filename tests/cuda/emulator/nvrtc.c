/* NVRTC, by way of g++. A program is a temporary folder with its source and headers. */
#include <ftw.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "emulator.h"

#ifndef EMULATOR_SOURCES
#define EMULATOR_SOURCES "tests/cuda/emulator"
#endif

#define NEWEST_ARCHITECTURE 121
#define REPLACED_HEADER "cuda/device/intrinsics.cuh"

/* Takes the program's folder and the emulator's. It exports every kernel that is declared
 * `extern "C"`, as the preprocessor shows them, and the one that was named. Only the errors go to
 * the log, which is cut. */
static const char script[] =
    "cd \"$1\" && set -- -std=c++14 -w -nostdinc -I. -I\"$2\" -include builtins.hpp && "
    "g++ \"$@\" -E -P -D__global__=__global__ main.cpp 2>/dev/null | tr '\\n' ' ' | "
    "grep -oE 'extern *\"C\"[^;({]*__global__[^;({]*[(]' | "
    "sed -E 's/.* (\\w+) *[(]/EXPORT_KERNEL(\\1)/' | cat - named | sort -u >exports && cat exports "
    ">>main.cpp && "
    "g++ \"$@\" -D__global__= -O1 -pipe -fmax-errors=3 -fno-diagnostics-show-caret "
    "-fno-strict-aliasing -fno-exceptions -fvisibility=hidden -fPIC -shared -s "
    "-fsanitize=alignment,bounds -fsanitize-undefined-trap-on-error "
    "-o code main.cpp -nodefaultlibs -lgcc -lm -lc "
    "2>messages || { grep error messages >log; exit 1; }";

struct _nvrtcProgram {
    char folder[PATH_MAX / 2];
    char *log;
    CodeHeader *code;
};

static int n_programs;

uint32_t code_checksum(const CodeHeader *header)
{
    const uint8_t *bytes = (const uint8_t *)(header + 1);
    uint32_t sum = 0;

    for (size_t i = 0; i < header->size; i++)
        sum = sum * 31 + bytes[i];
    return sum;
}

static void write_file(nvrtcProgram program, const char *name, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", program->folder, name);
    for (char *slash = path + strlen(program->folder); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *file = fopen(path, "we");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0, "cannot write %s: %m", path);
}

/* Puts the content `offset` bytes into the result, and a NUL after it. */
static void *read_file(nvrtcProgram program, const char *name, size_t offset, size_t *ret_size)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof(path), "%s/%s", program->folder, name);
    _cleanup_fclose_ FILE *file = fopen(path, "re");
    REQUIRE(file && fstat(fileno(file), &status) == 0, "cannot open %s: %m", path);

    char *data = allocate_or_die(offset + (size_t)status.st_size + 1);
    *ret_size = fread(data + offset, 1, (size_t)status.st_size, file);
    return data;
}

/* With none of the caller's environment, which may preload libraries. */
static bool run_compiler(nvrtcProgram program)
{
    char search_path[PATH_MAX];
    char *command[] = {"sh", "-c", (char *)script, "sh", program->folder, EMULATOR_SOURCES, NULL};
    char *environment[] = {search_path, NULL};
    int status;
    pid_t pid;

    snprintf(search_path, sizeof(search_path), "PATH=%s", setting("PATH", "/usr/bin:/bin"));
    REQUIRE(posix_spawn(&pid, "/bin/sh", NULL, NULL, command, environment) == 0 &&
                waitpid(pid, &status, 0) == pid,
            "cannot run the compiler");
    return status == 0;
}

/* No real NVRTC has this version, so the two never share an entry of the kernel cache. */
nvrtcResult nvrtcVersion(int *major, int *minor)
{
    BEGIN(false);
    *major = 1;
    *minor = 0;
    return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result)
{
    return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR";
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *prog, const char *src, const char *name,
                               int numHeaders, const char *const *headers,
                               const char *const *includeNames)
{
    char main_text[256];

    BEGIN(false);
    nvrtcProgram program = allocate_or_die(sizeof(*program));
    snprintf(program->folder, sizeof(program->folder), "%s/emulated-nvrtc-XXXXXX",
             setting("TMPDIR", "/tmp"));
    REQUIRE(mkdtemp(program->folder), "cannot create %s: %m", program->folder);

    snprintf(main_text, sizeof(main_text), "#include \"%s\"\n", name);
    write_file(program, "main.cpp", main_text);
    write_file(program, name, src);
    write_file(program, "named", "");
    for (int i = 0; i < numHeaders; i++)
        write_file(program, includeNames[i], headers[i]);

    n_programs++;
    *prog = program;
    return NVRTC_SUCCESS;
}

/* Only one, and only a plain name. */
nvrtcResult nvrtcAddNameExpression(nvrtcProgram prog, const char *const name_expression)
{
    char line[256];

    BEGIN(false);
    snprintf(line, sizeof(line), "EXPORT_KERNEL(%s)\n", name_expression);
    write_file(prog, "named", line);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram prog, const char *const name_expression,
                                const char **lowered_name)
{
    BEGIN(false);
    REQUIRE(prog->code, "it was not compiled");
    *lowered_name = name_expression;
    return NVRTC_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *prog)
{
    BEGIN_RELEASE(false);
    nftw((*prog)->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free((*prog)->log);
    free((*prog)->code);
    free(TAKE_PTR(*prog));
    n_programs--;
    return result;
}

__attribute__((destructor)) static void check_programs_destroyed(void)
{
    REQUIRE(n_programs == 0, "leaked at exit: an NVRTC program");
}

static CodeHeader parse_target(int n_options, const char *const *options)
{
    static const char flag[] = "--gpu-architecture=";

    for (int i = 0; i < n_options; i++)
        if (strncmp(options[i], flag, strlen(flag)) == 0 && strchr(options[i], '_'))
            return (CodeHeader){
                .magic = CODE_MAGIC,
                .architecture = (int)strtol(strchr(options[i], '_') + 1, NULL, 10),
                .is_ptx = strstr(options[i], "=compute_"),
            };
    violation("no architecture is given");
}

static int note_call(const char *function)
{
    _cleanup_(call_end) const int result = call_begin(function, false);

    return result;
}

/* Without the lock, so that frames flow while it compiles. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram prog, int numOptions, const char *const *options)
{
    CodeHeader header = parse_target(numOptions, options);
    char intrinsics[128];

    int result = note_call(__func__);
    if (result)
        return result;
    if (header.architecture > NEWEST_ARCHITECTURE)
        return NVRTC_ERROR_INVALID_OPTION;

    snprintf(intrinsics, sizeof(intrinsics),
             "#define EMULATED_ARCHITECTURE %d\n#include <intrinsics.cuh>\n", header.architecture);
    write_file(prog, REPLACED_HEADER, intrinsics);
    if (!run_compiler(prog)) {
        prog->log = read_file(prog, "log", 0, &header.size);
        return NVRTC_ERROR_COMPILATION;
    }
    prog->code = read_file(prog, "code", sizeof(header), &header.size);
    *prog->code = header;
    prog->code->checksum = code_checksum(prog->code);
    return NVRTC_SUCCESS;
}

static const char *log_of(nvrtcProgram program)
{
    return program->log ? program->log : "the log is empty";
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram prog, size_t *logSizeRet)
{
    BEGIN(false);
    *logSizeRet = strlen(log_of(prog)) + 1;
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram prog, char *log)
{
    BEGIN(false);
    memcpy(log, log_of(prog), strlen(log_of(prog)) + 1);
    return NVRTC_SUCCESS;
}

static size_t code_size(nvrtcProgram program, bool as_ptx)
{
    REQUIRE(program->code && program->code->is_ptx == as_ptx, "it was not compiled to that");
    return sizeof(CodeHeader) + program->code->size;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram prog, size_t *ptxSizeRet)
{
    BEGIN(false);
    *ptxSizeRet = code_size(prog, true);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram prog, char *ptx)
{
    BEGIN(false);
    memcpy(ptx, prog->code, code_size(prog, true));
    return NVRTC_SUCCESS;
}

#if CUDA_VERSION >= 11010
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram prog, size_t *cubinSizeRet)
{
    BEGIN(false);
    *cubinSizeRet = code_size(prog, false);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram prog, char *cubin)
{
    BEGIN(false);
    memcpy(cubin, prog->code, code_size(prog, false));
    return NVRTC_SUCCESS;
}
#endif
