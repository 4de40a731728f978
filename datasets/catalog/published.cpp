#include "datasets/catalog/published.hpp"

#include "datasets/formats/planetoid.hpp"

namespace hopgrad {
namespace {

// The checksums stand in the order of the parts.
DatasetDescriptor planetoid(std::string_view name,
                            const std::array<std::string_view, kPlanetoidParts.size()>& checksums) {
  std::vector<PublishedFile> files(checksums.size());
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i] = {make_planetoid_name(name, kPlanetoidParts[i]), checksums[i]};
  }
  return {name, "Sen et al. 2008; split by Yang et al. 2016", "planetoid",
          "kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data", files};
}

}  // namespace

const std::vector<DatasetDescriptor>& list_published_datasets() {
  constexpr std::string_view kProne = "THUDM/ProNE/873630a5943f3eba8f4bbc9751fdf16af98d2171/data";
  static const std::vector<DatasetDescriptor> kAll = {
      planetoid(
          "cora",
          {"44d53b1fece343538e45592caac521d73c6f98d6", "04fbd0b083d09341fcf16b395c642329637f0542",
           "4d3bf85dfc8b1c105a2c995597a1b3eed6947925", "ded8092db4cd767a367eebe09003b954a5316f24",
           "6e856d777401ee15dc8619db76c97d0a40ba2d60", "da1734ab670b5c8ecee78a9c30b35566df916f4b",
           "c4a91d008245403e7f26aa616b437191509793c0", "58e30ef120d3553cfaac33ff28c6b5436dbef661"}),
      planetoid(
          "citeseer",
          {"592091071ac35b78599c722d0e60b1c655711728", "7503f81a0b6ac1cc21cb5a97073542a6b1dfe99c",
           "a01dca663d0103c130f525017a4a9c313037e286", "62d9e3d5ed53c66b069125af98529d76c70d9b3e",
           "b2aff18aa1fc6f4f5e8c64db7643b59b24e42584", "3795f79df0cd1123f4478b77c148a5fbacc4cefb",
           "f094104a66f2689ffbd01085fe6a856689e9db9e", "e857ac49b611da98e101a068cf4855350274f68a"}),
      planetoid(
          "pubmed",
          {"3b86bccf08111c37c632a9dd8ab63db25ea76361", "4c8bcdc80882dd225fe4dd4fafd723baa616ac97",
           "76eb87e628a6b9d43fc31ea42c8c6c8f3e52b404", "41f6befcb7750cc4858cb852f2b349a9598cb2f4",
           "eee4f3c988fde0da87a9ec7b01ca5e7863c1b1f1", "225a0bb9bb6430e3925d04688daf6a0da964c07a",
           "16c0eca8d2b3297014ff80327416f9332eda10d7", "e86670576c85340eeb2271b3c918bfa89322b2cf"}),
      {"blogcatalog",
       "Tang and Liu 2009",
       "blogcatalog",
       "phanein/deepwalk/6e6dff245e4692e9bea47e9017c1034e51afbf29/example_graphs",
       {{"blogcatalog.mat", "5b63e59ffb04e3c5c7204fb28fe20850cd7bbd73"}}},
      {"ppi",
       "BioGRID; Grover and Leskovec 2016",
       "ppi",
       kProne,
       {{"PPI.ungraph", "4398063582516314d125771c0e73c9d0889454f7"},
        {"PPI.cmty", "357a3a8e53a7f016a8a5363f5edae6ec340ad5bb"}}},
      {"wiki",
       "LINQS",
       "wiki",
       "thunlp/OpenNE/7b86f4ca25fca3f441f593335fa57dc7dffb3b29/data/wiki",
       {{"Wiki_edgelist.txt", "42e918f1c87de6505cee572632f65ea5d23ebf31"},
        {"Wiki_category.txt", "2328bd009dccb2e22696719dcd7f514799e5b246"}}},
      {"wikipedia",
       "Mahoney; Grover and Leskovec 2016",
       "wikipedia",
       kProne,
       {{"wikipedia.ungraph", "e3ffb8ae6381a1e3bcbc171043cbb6eb6fcfeedc"},
        {"wikipedia.cmty", "d29624f8fc4d83671d476fe6e5482d3499fdaedb"}}}};
  return kAll;
}

}  // namespace hopgrad
