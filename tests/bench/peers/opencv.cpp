/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* usage: opencv FOLDER SECONDS RING_FRAMES
 *
 * The peer that is OpenCV in C++: features like `texture`, and cv::ml::NormalBayesClassifier.
 * compare.py says what FOLDER holds and what a peer prints.
 *
 * Pixels stay 8 bits wide for as long as there are many, and shrink by halving, which is the one
 * reduction that OpenCV vectorises. That rounds, where nbclassify sums exactly. Every matrix is
 * kept from frame to frame. */
#include <opencv2/imgproc.hpp>
#include <opencv2/ml.hpp>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>

namespace
{

using cv::Mat;

constexpr int WIDTH = 1920, HEIGHT = 1080, COLUMNS = 60, ROWS = 34, N_FEATURES = 18;
constexpr int CELL_ROWS = HEIGHT / 8;
constexpr double FLOOR = 0.25;

void halve(const Mat &from, Mat &to)
{
    cv::resize(from, to, from.size() / 2, 0, 0, cv::INTER_AREA);
}

/* The even or the odd rows, in place. */
Mat rows(const Mat &image, int first)
{
    return {image.rows / 2, image.cols, image.type(), image.data + first * image.step,
            2 * image.step};
}

Mat log_level(const Mat &level)
{
    Mat out = level + FLOOR;

    cv::log(out, out);
    return out;
}

class Texture
{
  public:
    /* A row for each tile. */
    const Mat &measure(const Mat &nv12)
    {
        const Mat luma = nv12.rowRange(0, HEIGHT);

        halve(luma, small[0]);
        cv::split(nv12.rowRange(HEIGHT, nv12.rows).reshape(2), small + 1);
        for (int i = 0; i < 3; i++)
            halve(small[i], tiny[i]);
        colours();
        textures(luma);
        cv::merge(out, N_FEATURES, merged);
        return features = merged.reshape(1, ROWS * COLUMNS);
    }

  private:
    enum Use {
        STEP,
        HALF,
        PADDED,
        FLOATS,
        PRODUCT
    };

    Mat small[3], tiny[3], wide[3], cells[4], dominance[2], out[N_FEATURES], merged, features;
    std::map<std::tuple<Use, int, int, int>, Mat> buffers;

    Mat &buffer(Use use, cv::Size size, int type)
    {
        Mat &found = buffers[{use, size.width, size.height, type}];

        if (found.empty())
            found = Mat::zeros(size, type);
        return found;
    }

    Mat shrink(Mat map, int n_rows)
    {
        while (map.rows > n_rows) {
            Mat &half = buffer(HALF, map.size() / 2, map.type());

            halve(map, half);
            map = half;
        }
        return map;
    }

    /* The last row of tiles has three rows of cells, and counts its last twice. */
    Mat tile_means(const Mat &map)
    {
        const Mat by_cell = shrink(map, CELL_ROWS);
        Mat &padded = buffer(PADDED, {by_cell.cols, 4 * ROWS}, map.type());
        Mat &floats = buffer(FLOATS, {by_cell.cols / 2, 2 * ROWS}, CV_32F);
        Mat means;

        cv::copyMakeBorder(by_cell, padded, 0, 1, 0, 0, cv::BORDER_REPLICATE);
        shrink(padded, 2 * ROWS).convertTo(floats, CV_32F);
        cv::resize(shrink(floats, ROWS), means, {COLUMNS, ROWS}, 0, 0, cv::INTER_AREA);
        return means;
    }

    /* Absolute differences across, down and along both diagonals, in pairs of rows. */
    const Mat &steps(const Mat &image, int direction)
    {
        const Mat even = rows(image, 0), odd = rows(image, 1);
        const cv::Range left(0, image.cols - 1), right(1, image.cols);
        Mat &map = buffer(STEP, even.size(), CV_8U);

        cv::absdiff(even.colRange(direction % 2 ? right : left),
                    (direction ? odd : even).colRange(direction < 3 ? right : left),
                    map.colRange(left));
        return map;
    }

    Mat covariance(int a, int b)
    {
        Mat &product = buffer(PRODUCT, wide[a].size(), CV_32F);

        cv::multiply(wide[a], wide[b], product);
        return tile_means(product) - out[a].mul(out[b]);
    }

    void colours()
    {
        Mat deviations[3];

        for (int i = 0; i < 3; i++) {
            tiny[i].convertTo(wide[i], CV_32F);
            out[i] = tile_means(wide[i]);
            cv::sqrt(cv::max(covariance(i, i), 0) + FLOOR * FLOOR, deviations[i]);
            cv::log(deviations[i], out[3 + i]);
        }
        for (int i = 0; i < 3; i++) {
            const int a = i / 2, b = i == 0 ? 1 : 2;

            out[6 + i] = covariance(a, b) / deviations[a].mul(deviations[b]);
        }
    }

    void directions(const Mat *means, int level)
    {
        const Mat mean = (means[0] + means[1] + means[2] + means[3]) / 4;

        out[9 + level] = log_level(mean);
        cv::magnitude(means[0] - means[1], means[2] - means[3], out[12 + level]);
        out[12 + level] /= mean + FLOOR;
    }

    void textures(const Mat &luma)
    {
        Mat fine[4], coarse[4];

        for (int i = 0; i < 4; i++) {
            cv::resize(shrink(steps(luma, i), CELL_ROWS), cells[i], {WIDTH / 8, CELL_ROWS});
            fine[i] = tile_means(cells[i]);
            coarse[i] = tile_means(steps(small[0], i));
        }
        directions(fine, 0);
        directions(coarse, 1);
        out[11] = log_level((tile_means(steps(tiny[0], 2)) + tile_means(steps(tiny[0], 3))) / 2);
        out[14] = log_level((fine[2] + fine[3]) / 2) - log_level((fine[0] + fine[1]) / 2);
        cv::absdiff(cells[0], cells[1], dominance[0]);
        cv::absdiff(cells[2], cells[3], dominance[1]);
        dominance[0] += dominance[1];
        out[15] = log_level(tile_means(dominance[0])) - out[9];
        for (int i = 1; i < 3; i++) {
            const Mat across = tile_means(steps(small[i], 0));

            out[15 + i] = log_level((across + tile_means(steps(small[i], 1))) / 2);
        }
    }
};

Mat load(const std::string &path, Mat mat)
{
    if (!std::ifstream(path, std::ios::binary).read(mat.ptr<char>(), mat.total() * mat.elemSize()))
        CV_Error(cv::Error::StsError, "cannot read " + path);
    return mat;
}

void save(const std::string &path, const Mat &mat)
{
    std::ofstream(path, std::ios::binary).write(mat.ptr<char>(), mat.total() * mat.elemSize());
}

template <typename Work> double median_us(Work work, const std::vector<Mat> &frames, double seconds)
{
    std::vector<double> times;

    for (double total = 0; total < seconds || times.size() < 5; total += times.back()) {
        cv::TickMeter clock;

        clock.start();
        work(frames[times.size() % frames.size()]);
        clock.stop();
        times.push_back(clock.getTimeSec());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2] * 1e6;
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 4) {
        std::fputs("usage: opencv FOLDER SECONDS RING_FRAMES\n", stderr);
        return 2;
    }
    const std::string folder = argv[1];
    const double seconds = std::stod(argv[2]);
    const Mat frame = load(folder + "/frame", Mat(HEIGHT * 3 / 2, WIDTH, CV_8U));
    const auto bayes = cv::ml::NormalBayesClassifier::create();
    std::vector<Mat> ring(std::stoi(argv[3]));
    Texture texture;
    Mat labels;
    const auto measure = [&](const Mat &nv12) { texture.measure(nv12); };
    const auto classify = [&](const Mat &nv12) { bayes->predict(texture.measure(nv12), labels); };

    cv::setNumThreads(1);
    for (Mat &copy : ring)
        frame.copyTo(copy);
    bayes->train(texture.measure(frame), cv::ml::ROW_SAMPLE,
                 load(folder + "/classes", Mat(ROWS * COLUMNS, 1, CV_32S)));
    std::printf(R"({"version": "%s", "features_us": %f, "cache_us": %f, "ring_us": %f})",
                CV_VERSION, median_us(measure, {frame}, seconds),
                median_us(classify, {frame}, seconds), median_us(classify, ring, seconds));
    save(folder + "/features", texture.measure(frame));
    save(folder + "/labels", labels);
}
